#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checker/trial.hpp"

namespace gmplab::check {

struct Request {
  /// As for a `Trial`. Its seed is the first.
  Config asked;
  /// How many interleavings. Each progress scenario gets one seed for every hundred.
  std::uint64_t seeds = 0;
  /// If not empty, every seed runs this scenario and no other.
  std::string scenario;
};

struct Finding {
  bool by_design() const { return !remains.outcome.declared_by.str().empty(); }

  std::string scenario;
  Config config;
  Remains remains;
};

struct Tally {
  std::uint64_t ran = 0;
  std::uint64_t skipped = 0;
  std::uint64_t refused = 0;
};

struct Report {
  /// The reason for the first run that would not start.
  std::string refusal;
  /// Whether any run would.
  bool accepted = false;
  Tally interleavings;
  Tally progress;
  /// By progress scenario, of the runs that passed.
  std::map<std::string, Duration> longest_waits;
  std::array<std::uint64_t, policy::kinds.size()> calls{};
  std::vector<Finding> findings;
};

/// Runs the progress scenarios and then the interleavings. It goes on after Gs that wait too long,
/// and stops at any other finding. Throws BadInput.
Report conduct(const Request& request);

}  // namespace gmplab::check
