#pragma once

#include <cstdint>
#include <gmplab/detail/park.hpp>

namespace gmplab {

/// A lock that parks the waiting G and not its thread. It may be held across any runtime call,
/// and works with std::lock_guard. As in Go, a woken waiter competes with newcomers, and goes back
/// to the front of the line if it loses.
class alignas(platform::lone_atomic_alignment) Mutex {
 public:
  Mutex() = default;
  Mutex(const Mutex&) = delete;
  Mutex& operator=(const Mutex&) = delete;

  void lock();
  bool try_lock();
  /// Throws std::logic_error if the mutex is not locked.
  void unlock();

 private:
  static constexpr std::uint32_t locked = 1;
  /// The wait list is not empty. Changed only under `lock_`.
  static constexpr std::uint32_t has_waiters = 2;
  /// Some G is awake and competing, so an unlock need not wake another.
  static constexpr std::uint32_t contender = 4;

  void compete();
  bool park_while_locked(bool was_woken, bool is_contender);
  void unlock_and_wake();

  platform::Atomic<std::uint32_t> state_{0};
  detail::Lock lock_{detail::Lock::Guards::program};
  detail::WaitList waiters_;
};

}  // namespace gmplab
