#pragma once

#include <cstdint>
#include <utility>

#include "scheduler/state/idle_lock.hpp"

namespace gmplab::core {

/// What other threads tell sysmon, and the means to wake it.
class alignas(platform::cache_line) SysmonMailbox {
 public:
  /// Cuts sysmon's sleep short.
  void wake() {
    wakes_.fetch_add(1);
    platform::futex_wake(wakes_);
  }
  /// Sysmon reads this count, then its messages, and then passes the count to `sleep`, which
  /// returns at once if there has been a call of `wake` in between.
  std::uint32_t wakes() const { return wakes_.load(); }
  void sleep(std::uint32_t wakes, Time deadline) const {
    platform::futex_wait(wakes_, wakes, deadline);
  }

  // While every P is idle, sysmon dozes: it makes no rounds until somebody takes a P.

  bool dozes(const HeldIdleLock& /*held*/) const { return dozes_; }
  void set_dozing(bool dozes, const HeldIdleLock& /*held*/) { dozes_ = dozes; }
  void wake_if_dozing(const HeldIdleLock& /*held*/) {
    if (std::exchange(dozes_, false)) wake();
  }

  // A spin policy can put off waking an M for new work. Sysmon then does it by a deadline.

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
  platform::Atomic<std::uint32_t> wakes_{0};
  bool dozes_ = false;
  platform::Atomic<Time> wake_up_by_{never};
  platform::Atomic<bool> thread_was_refused_{false};
  platform::Atomic<bool> run_is_over_{false};
};

}  // namespace gmplab::core
