#pragma once

#include "scheduler/state/sleeper.hpp"

namespace gmplab::core {

/// What other threads tell sysmon.
class SysmonMailbox : public Sleeper {
 public:
  // A spin policy can put off waking an M for new work, and a queue can hold its Gs back. Sysmon
  // then looks at the queues by a deadline.

  /// An earlier deadline serves this request too, since sysmon clears it before it looks for work.
  void request_wake_up_by(Time deadline) {
    Time promised = wake_up_by_.load();
    while (deadline < promised) {
      if (wake_up_by_.compare_exchange_strong(promised, deadline)) return wake();
    }
  }
  Time wake_up_by() const { return wake_up_by_.load(); }
  void clear_wake_up() { wake_up_by_.store(never); }

  // When the machine refuses to start a thread, sysmon tries again later.

  bool thread_was_refused() const { return thread_was_refused_.load(); }
  void set_thread_refused(bool refused) { thread_was_refused_.store(refused); }

  bool run_is_over() const { return run_is_over_.load(std::memory_order_acquire); }
  /// False if the run was over already.
  bool end_run(const HeldIdleLock& /*held*/) { return !run_is_over_.exchange(true); }

 private:
  platform::Atomic<Time> wake_up_by_{never};
  platform::Atomic<bool> thread_was_refused_{false};
  platform::Atomic<bool> run_is_over_{false};
};

}  // namespace gmplab::core
