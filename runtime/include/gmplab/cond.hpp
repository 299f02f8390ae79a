#pragma once

#include <gmplab/detail/selectable.hpp>

namespace gmplab {

/// A condition variable for Gs. Waiters are woken in order of arrival, and never without a cause.
/// It can be destroyed once all of them have been signalled.
class Cond {
 public:
  Cond() = default;
  Cond(const Cond&) = delete;
  Cond& operator=(const Cond&) = delete;

  /// Unlocks `held`, parks until signalled, and locks it again. `held` is a Mutex, an RWMutex, or
  /// a std::unique_lock or std::shared_lock of one. If its unlock throws, so does this.
  template <class Lockable>
  void wait(Lockable& held) {
    // An unlock may switch Gs, so the G takes its place in line first and parks as a second step.
    detail::Candidate waiter;
    detail::Race race;
    enter(waiter, race);
    try {
      held.unlock();
    } catch (...) {
      withdraw(waiter);
      throw;
    }
    race.wait(detail::WaitReason::cond);
    held.lock();
  }

  /// Waits for as long as `condition()` is false.
  template <class Lockable, class Condition>
  void wait(Lockable& held, Condition condition) {
    while (!condition()) wait(held);
  }

  // Any thread may call these two, with or without the lock.

  /// Wakes the oldest waiter, if there is one.
  void signal();
  void broadcast();

 private:
  void enter(detail::Candidate& waiter, detail::Race& race);
  void withdraw(detail::Candidate& waiter);

  detail::Lock lock_{detail::Lock::Guards::program};
  detail::WaitList waiters_;
};

}  // namespace gmplab
