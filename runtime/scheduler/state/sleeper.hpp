#pragma once

#include <cstdint>

#include "scheduler/state/idle_lock.hpp"

namespace gmplab::core {

/// The means to wake a thread that looks after the Ps: sysmon, or the dispatcher.
class alignas(platform::cache_line) Sleeper {
 public:
  /// Cuts its sleep short.
  void wake() {
    wakes_.fetch_add(1);
    platform::futex_wake(wakes_);
  }
  /// The thread reads this count, then its messages, and then passes the count to `sleep`, which
  /// returns at once if there has been a call of `wake` in between.
  std::uint32_t wakes() const { return wakes_.load(); }
  void sleep(std::uint32_t wakes, Time deadline) const {
    platform::futex_wait(wakes_, wakes, deadline);
  }

  // While every P is idle or parked, the thread dozes: it does nothing until somebody takes a P.

  bool dozes(const HeldIdleLock& /*held*/) const { return dozes_; }
  void set_dozing(bool dozes, const HeldIdleLock& /*held*/) { dozes_ = dozes; }
  void wake_if_dozing(const HeldIdleLock& /*held*/) {
    if (!dozes_) return;
    dozes_ = false;
    wake();
  }

 private:
  platform::Atomic<std::uint32_t> wakes_{0};
  bool dozes_ = false;
};

}  // namespace gmplab::core
