#include <gmplab/rw_mutex.hpp>
#include <mutex>
#include <stdexcept>

namespace gmplab {

void RWMutex::lock() { enter(writer); }
bool RWMutex::try_lock() { return try_enter(writer); }
void RWMutex::unlock() { leave(writer); }

void RWMutex::lock_shared() { enter(reader); }
bool RWMutex::try_lock_shared() { return try_enter(reader); }
void RWMutex::unlock_shared() { leave(reader); }

bool RWMutex::admits(State state, State holder) {
  return holder == writer ? state == 0 : (state & (writer | has_waiters)) == 0;
}

bool RWMutex::try_enter(State holder) {
  for (State state = 0; admits(state, holder);) {
    if (state_.compare_exchange_strong(state, state + holder)) return true;
  }
  return false;
}

void RWMutex::enter(State holder) {
  detail::checkpoint_if_g();
  if (try_enter(holder)) return;

  const detail::RuntimeCall call;
  detail::Waiter waiter;
  std::unique_lock held(lock_);
  State state = state_.load();
  while (true) {
    if (admits(state, holder)) {
      if (state_.compare_exchange_strong(state, state + holder)) return;
    } else if (state_.compare_exchange_strong(state, state | has_waiters)) {
      break;
    }
  }
  (holder == writer ? writers_ : readers_).push_back(waiter);
  detail::park(*held.release(), detail::WaitReason::rw_mutex);  // It wakes as a holder.
}

void RWMutex::leave(State holder) {
  State state = holder;
  while (!state_.compare_exchange_strong(state, state - holder)) {
    if (holder == writer ? (state & writer) == 0 : state < reader) {
      throw std::logic_error(holder == writer ? "unlock of an RWMutex that no writer holds"
                                              : "unlock_shared of an RWMutex that no reader holds");
    }
    if (state == (holder | has_waiters)) {
      if (pass_on(holder)) return;
      state = holder;
    }
  }
}

/// For the last holder. False if an earlier run abandoned the waiters: the caller then still holds
/// the mutex, since whoever takes it next may destroy it.
bool RWMutex::pass_on(State holder) {
  const detail::Visit visit;
  std::unique_lock held(lock_);
  detail::WaitList heirs;
  State holders = 0;
  const bool readers_turn = holder == writer && !readers_.empty();
  if (detail::Waiter* next = readers_turn ? nullptr : writers_.pop()) {
    heirs.push_back(*next);
    holders = writer;
  } else {
    for (; detail::Waiter* each = readers_.pop(); holders += reader) heirs.push_back(*each);
  }
  const State waiting = writers_.empty() && readers_.empty() ? 0 : has_waiters;
  state_.exchange((holders != 0 ? holders : holder) | waiting);
  held.unlock();
  heirs.ready_all();
  return holders != 0;
}

}  // namespace gmplab
