#pragma once

#include <utility>

#include "scheduler/state/idle_lock.hpp"
#include "scheduler/state/m.hpp"

namespace gmplab::core {

/// The one idle M that sleeps only until the earliest timer, and in the network poller if the run
/// has one. All other idle Ms sleep with no timeout. The watcher is not on the list of idle Ms.
class alignas(platform::cache_line) Watcher {
 public:
  /// Null while no M watches.
  M* m(const Unchanging& /*proof*/) const { return m_; }
  /// When it will wake for a timer, or `never`.
  Time wakes_at(const Unchanging& /*proof*/) const { return wakes_at_.peek(); }
  /// The same for a thread that does not hold the lock.
  Time wakes_at() const { return wakes_at_.load(); }

  void appoint(M& m, Time wakes_at, const HeldIdleLock& /*held*/) {
    m_ = &m;
    wakes_at_.store(wakes_at);
  }
  /// Returns the M that was watching, or null.
  M* dismiss(const HeldIdleLock& /*held*/) {
    wakes_at_.store(never);
    return std::exchange(m_, nullptr);
  }

 private:
  M* m_ = nullptr;
  platform::Atomic<Time> wakes_at_{never};
};

}  // namespace gmplab::core
