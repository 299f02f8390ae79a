#pragma once

#include <cstdint>
#include <gmplab/detail/park.hpp>

namespace gmplab {

/// A lock that parks the waiting G and not its thread. It may be held across any runtime call,
/// and works with std::lock_guard. As in Go, a woken waiter competes with newcomers, and goes back
/// to the front of the line if it loses. If it has by then waited for longer than
/// `mutex.starvation`, each unlock hands the mutex to the first in line, until the line is empty or
/// its first has not waited that long.
class Mutex {
 public:
  Mutex() = default;
  Mutex(const Mutex&) = delete;
  Mutex& operator=(const Mutex&) = delete;

  void lock() {
    detail::checkpoint_if_g();
    if (!state_.try_set<locked>()) [[unlikely]] {
      compete();
    }
  }
  bool try_lock();
  /// Throws std::logic_error if the mutex is not locked. A G that hands it over lets the new holder
  /// run first.
  void unlock() {
    std::uint32_t state = state_.peek();
    const bool wakes_nobody = state == locked || state == (locked | has_waiters | contender);
    if (!wakes_nobody || !state_.compare_exchange_strong(state, state & ~locked)) [[unlikely]] {
      unlock_slowly();
    }
  }

 private:
  static constexpr std::uint32_t locked = 1;
  /// The wait list is not empty. Changed only under `lock_`.
  static constexpr std::uint32_t has_waiters = 2;
  /// Some G is awake and competing, so an unlock need not wake another.
  static constexpr std::uint32_t contender = 4;
  /// The mutex passes from holder to waiter without being unlocked. Set only under `lock_`.
  static constexpr std::uint32_t starving = 8;

  struct Attempt;

  void compete();
  bool park_while_locked(Attempt& attempt);
  void unlock_slowly();
  void unlock_and_wake();
  void hand_over();

  SoloAtomic<std::uint32_t> state_{0};
  detail::Lock lock_{detail::Lock::Guards::program};
  /// The run in which a G last parked here, if any. Under `lock_`.
  std::uint32_t run_ = UINT32_MAX;
  detail::WaitList waiters_;
};

}  // namespace gmplab
