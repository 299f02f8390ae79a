#include <gmplab/mutex.hpp>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "scheduler/activity_scope.hpp"
#include "scheduler/queues.hpp"
#include "scheduler/scheduler.hpp"

namespace gmplab {
namespace {

/// Spinning can pay only if the holder may be running, and this P has nothing else to do.
bool worth_spinning(int tries) {
  const core::M* m = core::current_m();
  if (m == nullptr || m->p == nullptr) return false;
  const core::Scheduler& s = m->p->scheduler;
  if (tries >= s.settings.mutex_spins || s.config.cpus.size() == 1) return false;
  const int others_running =
      s.everyone().serving.load() - 1 - s.everyone().idle.load() - s.everyone().spinning.load();
  return others_running > 0 && queued(*m->p) == 0;
}

}  // namespace

/// What one call of `lock` has been through.
struct Mutex::Attempt {
  /// When it first parked; `never` until then.
  Time since = never;
  bool is_contender = false;
  /// It has been woken after a wait longer than `mutex.starvation`.
  bool is_starved = false;
  /// An unlock has handed it the mutex.
  bool is_holder = false;
};

bool Mutex::try_lock() {
  std::uint32_t state = state_.load(std::memory_order_relaxed);
  while ((state & locked) == 0) {
    if (state_.compare_exchange_strong(state, state | locked, std::memory_order_acquire))
      return true;
  }
  return false;
}

[[gnu::noinline]] void Mutex::compete() {
  const detail::RuntimeCall call;
  Attempt attempt;
  for (int tries = 0; !attempt.is_holder;) {
    std::uint32_t state = state_.load(std::memory_order_relaxed);
    if ((state & locked) == 0) {
      const std::uint32_t taken = (state | locked) & ~(attempt.is_contender ? contender : 0);
      if (state_.compare_exchange_strong(state, taken, std::memory_order_acquire)) return;
    } else if ((state & starving) == 0 && worth_spinning(tries)) {
      if (!attempt.is_contender && state == (locked | has_waiters)) {
        attempt.is_contender = state_.compare_exchange_strong(state, state | contender);
      }
      const core::ActivityScope scope(core::Activity::lock_wait);
      platform::pause(core::current_m()->self.scheduler.settings.pauses);
      ++tries;
    } else if (park_while_locked(attempt)) {
      tries = 0;
    }
  }
  if (!attempt.is_starved || (state_.load() & has_waiters) == 0) state_.fetch_and(~starving);
}

/// False if the mutex was unlocked before the G could park.
bool Mutex::park_while_locked(Attempt& attempt) {
  detail::Waiter waiter;
  const bool was_woken = attempt.since != never;
  const Time since = was_woken ? attempt.since : Clock::now();
  std::unique_lock held(lock_);
  // An earlier run may have abandoned its contender.
  const std::uint32_t run = detail::run_number();
  if (std::exchange(run_, run) != run) state_.fetch_and(~contender);

  const std::uint32_t set = has_waiters | (attempt.is_starved ? starving : 0);
  const std::uint32_t cleared = attempt.is_contender ? contender : 0;
  std::uint32_t state = state_.load();
  do {
    if ((state & locked) == 0) return false;
  } while (!state_.compare_exchange_strong(state, (state | set) & ~cleared));

  was_woken ? waiters_.push_front(waiter) : waiters_.push_back(waiter);
  detail::park(*held.release(), detail::WaitReason::mutex);

  const Duration limit = core::current_m()->self.scheduler.settings.mutex_starvation;
  attempt = {.since = since,
             .is_contender = !waiter.served,
             .is_starved = Clock::now() - since > limit,
             .is_holder = waiter.served};
  return true;
}

void Mutex::unlock_slowly() {
  std::uint32_t state = state_.load();
  do {
    if ((state & locked) == 0) throw std::logic_error("unlock of a Mutex that is not locked");
    if ((state & starving) != 0) return hand_over();
    if (state == (locked | has_waiters)) return unlock_and_wake();
  } while (!state_.compare_exchange_strong(state, state & ~locked, std::memory_order_release));
}

/// The mutex stays locked until the last step, since its next holder may destroy it.
[[gnu::noinline]] void Mutex::unlock_and_wake() {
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

[[gnu::noinline]] void Mutex::hand_over() {
  const detail::Visit visit;
  std::unique_lock held(lock_);
  detail::Waiter* heir = waiters_.pop();
  // There is no heir if an earlier run abandoned the waiters.
  if (waiters_.empty()) state_.fetch_and(~(has_waiters | (heir == nullptr ? starving : 0)));
  held.unlock();
  if (heir == nullptr) return unlock();

  heir->served = true;
  detail::ready(*heir->g);
  detail::step_back();  // Nobody can use the mutex until the heir has run.
}

}  // namespace gmplab
