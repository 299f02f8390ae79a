#pragma once

#include <cstdint>
#include <gmplab/detail/park.hpp>

namespace gmplab {

/// A lock for one writer or any number of readers. It works with std::lock_guard and
/// std::shared_lock. As in Go, neither side starves: a waiting writer keeps new readers out, and
/// the readers that waited for one writer go before the next. So a reader must not lock it again.
class RWMutex {
 public:
  RWMutex() = default;
  RWMutex(const RWMutex&) = delete;
  RWMutex& operator=(const RWMutex&) = delete;

  void lock();
  bool try_lock();
  /// Throws std::logic_error if no writer holds it.
  void unlock();

  void lock_shared();
  bool try_lock_shared();
  /// Throws std::logic_error if no reader holds it.
  void unlock_shared();

 private:
  using State = std::uint64_t;

  /// Changed only under `lock_`. While it is set nobody enters, and the last holder to leave
  /// passes the mutex on.
  static constexpr State has_waiters = 1;
  static constexpr State writer = 2;
  static constexpr State reader = 4;

  static bool admits(State state, State holder);
  bool try_enter(State holder);
  void enter(State holder);
  void leave(State holder);
  bool pass_on(State holder);

  SoloAtomic<State> state_{0};  // The sum of its holders, plus `has_waiters`.
  detail::Lock lock_{detail::Lock::Guards::program};
  detail::WaitList writers_;
  detail::WaitList readers_;
};

}  // namespace gmplab
