#include <gmplab/cond.hpp>
#include <mutex>

namespace gmplab {

void Cond::signal() {
  const detail::Visit visit;
  std::unique_lock held(lock_);
  detail::Candidate* oldest = detail::claim_oldest(waiters_);
  held.unlock();
  detail::wake(oldest);
}

void Cond::broadcast() {
  const detail::Visit visit;
  std::unique_lock held(lock_);
  detail::WaitList claimed;
  while (detail::Candidate* next = detail::claim_oldest(waiters_)) claimed.push_back(*next);
  held.unlock();
  detail::wake_all(claimed);
}

void Cond::enter(detail::Candidate& waiter, detail::Race& race) {
  const detail::RuntimeCall call;
  waiter.race = &race;
  const std::lock_guard held(lock_);
  waiters_.push_back(waiter);
}

void Cond::withdraw(detail::Candidate& waiter) {
  const detail::RuntimeCall call;
  if (waiter.race->claim(0)) {
    const std::lock_guard held(lock_);
    return waiters_.remove(waiter);
  }
  // A signal has chosen it meanwhile. It lets that one finish, and passes it on.
  waiter.race->wait(detail::WaitReason::cond);
  signal();
}

}  // namespace gmplab
