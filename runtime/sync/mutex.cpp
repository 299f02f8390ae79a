#include <gmplab/mutex.hpp>
#include <mutex>
#include <stdexcept>

#include "scheduler/dispatch.hpp"
#include "scheduler/queues.hpp"

namespace gmplab {
namespace {

/// Spinning can pay only if the holder may be running, and this P has nothing else to do.
bool worth_spinning(int tries) {
  const core::M* m = core::current_m();
  if (m == nullptr || m->p == nullptr) return false;
  const core::Scheduler& s = m->p->scheduler;
  if (tries >= s.tuning.mutex_spins || s.plan.cpus.size() == 1) return false;
  const int others_running =
      s.active() - 1 - s.everyone().idle.load() - s.everyone().spinning.load();
  return others_running > 0 && queued(*m->p) == 0;
}

}  // namespace

void Mutex::lock() {
  detail::checkpoint_if_g();
  std::uint32_t expected = 0;
  if (!state_.compare_exchange_strong(expected, locked, std::memory_order_acquire)) compete();
}

bool Mutex::try_lock() {
  std::uint32_t state = state_.load(std::memory_order_relaxed);
  while ((state & locked) == 0) {
    if (state_.compare_exchange_strong(state, state | locked, std::memory_order_acquire))
      return true;
  }
  return false;
}

void Mutex::compete() {
  bool was_woken = false;
  bool is_contender = false;
  for (int tries = 0;;) {
    std::uint32_t state = state_.load(std::memory_order_relaxed);
    if ((state & locked) == 0) {
      const std::uint32_t taken = (state | locked) & ~(is_contender ? contender : 0);
      if (state_.compare_exchange_strong(state, taken, std::memory_order_acquire)) return;
    } else if (worth_spinning(tries)) {
      if (!is_contender && state == (locked | has_waiters)) {
        is_contender = state_.compare_exchange_strong(state, state | contender);
      }
      platform::pause(core::current_m()->self.scheduler.tuning.pauses);
      ++tries;
    } else if (park_while_locked(was_woken, is_contender)) {
      was_woken = is_contender = true;
      tries = 0;
    }
  }
}

/// False if the mutex was unlocked before the G could park.
bool Mutex::park_while_locked(bool was_woken, bool is_contender) {
  detail::Waiter waiter;
  std::unique_lock held(lock_);
  std::uint32_t state = state_.load();
  do {
    if ((state & locked) == 0) return false;
  } while (!state_.compare_exchange_strong(
      state, (state | has_waiters) & ~(is_contender ? contender : 0)));

  was_woken ? waiters_.push_front(waiter) : waiters_.push_back(waiter);
  detail::park(*held.release(), detail::WaitReason::mutex);
  return true;
}

void Mutex::unlock() {
  std::uint32_t state = locked;
  while (!state_.compare_exchange_strong(state, state & ~locked, std::memory_order_release)) {
    if ((state & locked) == 0) throw std::logic_error("unlock of a Mutex that is not locked");
    if (state == (locked | has_waiters)) return unlock_and_wake();
  }
}

/// The mutex stays locked until the last step, since its next holder may destroy it.
void Mutex::unlock_and_wake() {
  const detail::Visit visit;
  detail::Waiter* woken = nullptr;
  {
    const std::lock_guard held(lock_);
    // A spinner may have become the contender meanwhile. Then nobody needs waking.
    if ((state_.fetch_or(contender) & contender) == 0) {
      woken = waiters_.pop();
      if (waiters_.empty()) state_.fetch_and(~(has_waiters | (woken == nullptr ? contender : 0)));
    }
  }
  if (woken == nullptr) return unlock();
  state_.fetch_and(~locked, std::memory_order_release);
  detail::ready(*woken->g);
}

}  // namespace gmplab
