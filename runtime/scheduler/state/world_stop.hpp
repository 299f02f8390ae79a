#pragma once

#include <gmplab/mutex.hpp>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "scheduler/state/idle_lock.hpp"
#include "scheduler/state/m.hpp"

namespace gmplab::core {

/// Which Ps have stopped for a G that is stopping the world. lifecycle/world.cpp has that G's side.
class alignas(platform::cache_line) WorldStop {
 public:
  bool in_progress(const Unchanging& /*proof*/) const { return in_progress_; }

  void begin(int other_ps, const HeldIdleLock& /*held*/) {
    in_progress_ = true;
    missing_.store(other_ps);
  }
  /// Stops a P that the caller has taken. The G that it had been assigned, if any, waits with it.
  void add(const Assignment& stopped, const HeldIdleLock& /*held*/) {
    stopped.p->timesheet.turn_to(Activity::collector);
    stopped.p->state.store(P::State::stopped);
    stopped_.push_back(stopped);
    if (missing_.fetch_sub(1) == 1) platform::futex_wake(missing_);
  }
  /// Returns the stopped Ps, which are the caller's to start again.
  std::vector<Assignment> end(const HeldIdleLock& /*held*/) {
    in_progress_ = false;
    return std::exchange(stopped_, {});
  }

  /// Changing the number of Ps adds to this list and takes from it.
  std::vector<Assignment>& stopped(const HeldIdleLock& /*held*/) { return stopped_; }
  const std::vector<Assignment>& stopped(const AtRest& /*proof*/) const { return stopped_; }

  /// How many Ps have yet to stop.
  std::uint32_t missing() const { return missing_.load(); }
  /// Sleeps until the last of them has, or until `deadline`. `seen` is what `missing` returned.
  void wait(std::uint32_t seen, Time deadline) const {
    platform::futex_wait(missing_, seen, deadline);
  }

  /// One G at a time stops the world. Any other parks here until that one calls `end_turn`.
  void begin_turn() { turn_.lock(); }
  void end_turn() { turn_.unlock(); }
  /// Distributions of the pauses, by name. Only for the G whose turn it is, or after the run.
  std::map<std::string, Histogram>& pauses() { return pauses_; }

 private:
  bool in_progress_ = false;
  std::vector<Assignment> stopped_;
  platform::Atomic<std::uint32_t> missing_{0};

  alignas(platform::cache_line) Mutex turn_;
  std::map<std::string, Histogram> pauses_;
};

}  // namespace gmplab::core
