#pragma once

#include <functional>
#include <string>

#include "scheduler/scheduler.hpp"

namespace gmplab::core {

/// Notices when a run has stopped getting anywhere. It works on sysmon's thread.
///
/// In a *deadlock* every G is parked and nothing can wake one, so the run ends in good order. In a
/// *stall* some thread is stuck in the program's code, so the run cannot end and the process does.
class Watchdog {
 public:
  using OnStall = std::function<void(const std::string&)>;

  Watchdog(Scheduler& s, OnStall on_stall)
      : s_(s), on_stall_(std::move(on_stall)), neglected_looks_(s.most_procs) {}

  Time next_look() const { return next_look_; }
  /// Does nothing before `next_look`.
  void look(Time now);
  bool found_deadlock() const { return found_deadlock_; }

  /// For a run that is over: waits for its threads to end, and reports a stall if they do not.
  void await_end_of_threads();
  [[noreturn]] void stall(const std::string& cause) const;

 private:
  bool look_for_deadlock(Time now);
  void look_for_stall();
  [[noreturn]] void stall_on_blocked_thread() const;
  bool ping_busy_ps();
  bool work_waits() const;
  template <class Count>
  void await_end_of(const char* stuck, Count running);

  Scheduler& s_;
  OnStall on_stall_;
  Time next_look_;
  Time next_ping_;
  bool found_deadlock_ = false;
  /// The time slices and blocking calls that all Ps had begun at the last look.
  std::uint64_t progress_ = 0;
  Time idle_since_ = never;
  Time hopeless_since_ = never;
  int silent_looks_ = 0;
  Duration cpu_when_silent_{0};
  PSet pinged_;
  /// For each P, how many looks in a row it has not answered a ping while Gs waited in its queues.
  std::vector<int> neglected_looks_;
};

}  // namespace gmplab::core
