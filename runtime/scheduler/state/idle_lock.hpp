#pragma once

#include <gmplab/detail/lock.hpp>
#include <mutex>

namespace gmplab::core {

/// The lock under which a P goes idle or is taken again, and an M is given work or put to sleep.
///
/// Most queue policies make it the same lock as that of shared queue 0, like Go's `sched.lock`.
class IdleLock {
 public:
  /// `queue_lock` is the lock to share, or null for a lock of its own.
  explicit IdleLock(detail::Lock* queue_lock) : lock_(queue_lock != nullptr ? *queue_lock : own_) {}

  bool is(const detail::Lock& other) const { return &other == &lock_; }

 private:
  friend struct HeldIdleLock;

  detail::Lock& lock_;
  alignas(platform::cache_line) detail::Lock own_{detail::Lock::Guards::scheduler};
};

/// Shows that no other thread can be changing what the idle lock guards, so that it may be read.
class Unchanging {
 protected:
  Unchanging() = default;
};

/// For a caller that needs no lock, because every other thread has ended, has yet to start, or
/// stands still on a simulated machine.
struct AtRest : Unchanging {
  AtRest() = default;
};

/// Holds the idle lock. A function that needs the lock takes one of these as a parameter: by
/// reference if it leaves the lock held, and by value if it releases it.
struct HeldIdleLock : std::unique_lock<detail::Lock>, Unchanging {
  explicit HeldIdleLock(IdleLock& lock) : unique_lock(lock.lock_) {}
  explicit HeldIdleLock(AtRest /*proof*/) {}
};

}  // namespace gmplab::core
