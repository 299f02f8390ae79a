#pragma once

// What the guards have learnt in this trial. Simulated threads share one host thread, so it needs
// no lock, and it never uses the platform, so it changes no schedule.

#include <cstdint>
#include <gmplab/policy/policy.hpp>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "checker/outcome.hpp"

namespace gmplab::check {

/// A container, for reports.
struct Holder {
  std::string name;
  bool shared = false;
};

struct Ledger {
  /// A G between `place` and `on_run`.
  struct Waiting {
    /// The value of `placements` when it was placed.
    std::uint64_t since = 0;
    /// Null in a next slot or an inbox.
    const Holder* holder = nullptr;
  };

  /// The G that has waited longest, if it was placed before `placements` was `mark`.
  std::optional<Waiting> oldest_before(std::uint64_t mark) const;

  std::uint64_t placements = 0;
  /// Its value when a G was last placed in a P's own queues.
  std::uint64_t last_local_placement = 0;
  /// By the G's id.
  std::unordered_map<std::uint64_t, Waiting> waiting;
  /// The policies that declare each waiver.
  std::map<policy::Waiver, std::vector<std::string>> declared;
  /// What proves nothing by itself but may explain a wait, by who suspects it.
  std::map<std::string, std::string> suspicions;
};

Ledger& ledger();

/// Ends the trial because Gs wait. Any of `excuses` makes that a matter of design.
[[noreturn]] void conclude_waiting(Ending ending, const std::string& message,
                                   const std::vector<policy::Waiver>& excuses);

}  // namespace gmplab::check
