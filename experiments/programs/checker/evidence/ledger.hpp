#pragma once

// What the guards have seen in this trial. It needs no lock, since simulated threads share one host
// thread. It never calls the platform, so keeping it does not change the schedule.

#include <cstdint>
#include <gmplab/policy/policy.hpp>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "checker/evidence/trial_process.hpp"

namespace gmplab::check {

/// A queue that holds Gs, as reports name it.
struct Holder {
  std::string name;
  bool shared = false;
};

struct Ledger {
  /// A G between `place` and `on_run`.
  struct Waiting {
    /// The value of `placements` when it was placed.
    std::uint64_t since = 0;
    /// The queue that it is in; null if it is in a next slot or an inbox.
    const Holder* holder = nullptr;
  };

  /// The G that has waited longest, if it was placed before `placements` was `mark`.
  std::optional<Waiting> oldest_before(std::uint64_t mark) const;

  // What the policies said before the run.
  int shared_queues = 1;
  int max_threads = 0;
  bool forces = false;

  std::uint64_t placements = 0;
  /// The value of `placements` when a G was last placed in a P's own queues.
  std::uint64_t last_local_placement = 0;
  /// The Gs that wait, by their id.
  std::unordered_map<std::uint64_t, Waiting> waiting;
  /// The policies that declare each waiver.
  std::map<policy::Waiver, std::vector<std::string>> declared;
  /// Hints that may explain a wait but prove no fault, by the policy or queue that they are about.
  std::map<std::string, std::string> suspicions;
};

Ledger& ledger();

/// Ends the trial because Gs have waited too long. If a policy declares one of `excuses`, the wait
/// is reported as by design.
[[noreturn]] void conclude_waiting(Ending ending, const std::string& message,
                                   const std::vector<policy::Waiver>& excuses);

}  // namespace gmplab::check
