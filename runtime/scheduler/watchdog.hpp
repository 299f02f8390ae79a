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
      : s_(s), on_stall_(std::move(on_stall)), neglected_looks_(s.procs) {}

  Time next_look() const { return next_look_; }
  /// Does nothing before `next_look`.
  void look(Time now);

  /// For a run that has been stopped: waits until `count`, which the idle lock guards, is zero.
  void await_zero(const int& count, const char* stuck);
  [[noreturn]] void stall(const std::string& cause) const;

 private:
  bool look_for_deadlock(Time now);
  void look_for_stall();
  bool ping_busy_ps();
  bool work_waits() const;

  Scheduler& s_;
  OnStall on_stall_;
  Time next_look_;
  Time next_ping_;
  std::uint64_t pulse_ = 0;
  Time idle_since_ = never;
  Time hopeless_since_ = never;
  int silent_looks_ = 0;
  Duration cpu_when_silent_{0};
  PSet pinged_;
  /// For each P, the looks in a row that found it silent with Gs in its own queues.
  std::vector<int> neglected_looks_;
};

/// Lists the Gs that are left, with what each waits for. No M may be running.
std::string describe_deadlock(const Scheduler& s);

}  // namespace gmplab::core
