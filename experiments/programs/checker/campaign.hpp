#pragma once

#include <string>
#include <vector>

#include "checker/trial.hpp"

namespace gmplab::check {

struct Request {
  /// What the user has fixed; see `Trial`. Its seed is the first of the campaign.
  Config asked;
  /// How many interleavings. Each progress scenario gets one seed for every hundred.
  std::uint64_t seeds = 0;
  /// If not empty, every seed runs this scenario and no other.
  std::string scenario;
};

struct Finding {
  bool by_design() const { return !result.declared_by.str().empty(); }

  std::string scenario;
  Config config;
  TrialResult result;
};

struct Tally {
  std::uint64_t ran = 0;
  std::uint64_t skipped = 0;
  std::uint64_t refused = 0;
};

struct Report {
  /// Why the first refused run would not start.
  std::string refusal;
  /// Whether any run started.
  bool accepted = false;
  Tally interleavings;
  Tally progress;
  /// For each progress scenario, the longest wait in the runs that passed.
  std::map<std::string, Duration> longest_waits;
  std::array<std::uint64_t, policy::kinds.size()> calls{};
  std::vector<Finding> findings;
};

/// Runs the progress scenarios and then the interleavings. It goes on after Gs that wait too long,
/// and stops at any other finding. Throws BadInput.
Report run_campaign(const Request& request);

}  // namespace gmplab::check
