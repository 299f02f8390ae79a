#pragma once

#include <gmplab/platform/atomic.hpp>
#include <gmplab/time.hpp>

namespace gmplab::core {

/// Who is polling the network, so that no thread polls it in vain. It needs no lock.
class alignas(platform::cache_line) PollerTurns {
 public:
  /// For a poll that does not wait. False if another M is polling or waiting already.
  bool begin_poll() { return !waiting_.load() && !polling_.load() && !polling_.exchange(true); }
  void end_poll() { polling_.store(false, std::memory_order_release); }

  /// For the watcher's wait in the poller. False if the watcher before it has not left yet.
  bool begin_wait() { return !waiting_.exchange(true); }
  void end_wait() {
    attended_.store(Clock::now(), std::memory_order_relaxed);
    waiting_.store(false);
  }

  /// When an M last waited in the poller, which may be `now`, or sysmon last polled it.
  Time last_attended(Time now) const { return waiting_.load() ? now : attended_.load(); }
  void note_attended(Time now) { attended_.store(now); }

 private:
  platform::Atomic<bool> waiting_{false};
  platform::Atomic<bool> polling_{false};
  platform::Atomic<Time> attended_{Time()};
};

}  // namespace gmplab::core
