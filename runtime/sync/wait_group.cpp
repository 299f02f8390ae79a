#include <gmplab/wait_group.hpp>
#include <stdexcept>
#include <utility>

namespace gmplab {

void WaitGroup::add(std::int64_t count) {
  const std::int64_t state = state_.fetch_add(count * one) + count * one;
  if (state < 0) undo_and_throw(count);
  // Unless somebody waits, the group may be gone already.
  if (state == has_waiters && count != 0) release_waiters();
}

[[gnu::noinline]] void WaitGroup::undo_and_throw(std::int64_t count) {
  state_.fetch_sub(count * one);
  throw std::logic_error("a WaitGroup's count went below zero");
}

[[gnu::noinline, gnu::flatten]] void WaitGroup::release_waiters() {
  const detail::Visit visit;
  detail::HeldLock held(lock_);
  detail::WaitList released = std::exchange(waiters_, {});
  state_.fetch_and(~has_waiters);
  held.unlock();
  released.ready_all();
}

[[gnu::flatten]] void WaitGroup::wait() {
  detail::checkpoint_if_g();
  const detail::RuntimeCall call;
  // The lock is taken even at zero: the caller may destroy the group on return, so whoever is
  // releasing other waiters must have finished with it.
  detail::HeldLock held(lock_);
  std::int64_t state = state_.load();
  if (state == 0) return;

  detail::Waiter waiter;
  while ((state & has_waiters) == 0 &&
         !state_.compare_exchange_strong(state, state | has_waiters)) {
    if (state == 0) return;
  }
  waiters_.push_back(waiter);
  detail::park(held.release(), detail::WaitReason::wait_group);
}

}  // namespace gmplab
