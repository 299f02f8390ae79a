#pragma once

#include <vector>

#include "scheduler/scheduler.hpp"

namespace gmplab::core {

/// Calls the policies' `on_tick`, each at its own period. One thread uses it: the dispatcher if the
/// run has one, and otherwise sysmon.
class Ticks {
 public:
  /// No period is shorter than `shortest`.
  Ticks(Actor& actor, Duration shortest, Time now);

  /// When `make_due` next has something to do.
  Time next() const;
  void make_due(Time now);

 private:
  struct Due {
    Mix::Ticker ticker;
    Time at;
  };

  Actor& actor_;
  std::vector<Due> due_;
  std::vector<policy::G*> in_hand_;
};

}  // namespace gmplab::core
