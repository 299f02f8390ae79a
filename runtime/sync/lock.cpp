#include <gmplab/detail/lock.hpp>
#include <utility>

#include "scheduler/activity_scope.hpp"
#include "scheduler/scheduler.hpp"

namespace gmplab::detail {
namespace {

/// For a thread that is about to sleep on a lock. If it is an M that has just given up a pinned P,
/// another M may be running on that P's CPU by the time it is woken. It would then wait for a whole
/// slice of the kernel's, and so would every sleeper that it has to wake in turn.
void leave_former_cpus() {
  core::M* m = core::current_m();
  if (m == nullptr || !std::exchange(m->is_on_former_cpus, false)) return;
  platform::bind(m->self.scheduler.config.cpus);
  m->binding = core::M::unpinned;
}

}  // namespace

void Lock::wait() {
  using core::Counter;
  // Only Ms keep count, and only they have a run's settings to hand.
  core::M* m = core::current_m();
  const int spins = m != nullptr ? m->self.scheduler.settings.lock_spins : 4;
  const int pauses = m != nullptr ? m->self.scheduler.settings.pauses : 30;
  if (m != nullptr && m->is_extra) return wait_from_outside(static_cast<core::ExtraM&>(*m));

  const core::ActivityScope scope(core::Activity::lock_wait);
  core::Stopwatch stopwatch;
  if (m != nullptr) stopwatch.start(m->actor().time_sampler.pick());
  const std::uint64_t sleeps = spin_or_sleep(spins, pauses);

  if (m == nullptr) return;
  core::Counters& counters = m->actor().counters;
  const bool of_program = guards_ == Guards::program;
  counters.add(of_program ? Counter::program_lock_waits : Counter::lock_waits);
  counters.add(of_program ? Counter::program_lock_wait_ns : Counter::lock_wait_ns,
               stopwatch.stop());
  if (!of_program) counters.add(Counter::lock_sleeps, sleeps);
}

/// Takes the lock, and returns how often the thread slept first.
std::uint64_t Lock::spin_or_sleep(int spins, int pauses) {
  const bool all_spin = guards_ == Guards::scheduler;
  std::uint64_t sleeps = 0;
  bool is_spinner = false;
  for (int tries = 0;;) {
    std::uint32_t state = state_.load(std::memory_order_relaxed);
    const std::uint32_t without_me = is_spinner ? state & ~has_spinner : state;
    if ((state & held) == 0) {
      // The unlock that woke this thread cleared `has_sleepers`, but others may still be asleep.
      const std::uint32_t taken = without_me | held | (sleeps > 0 ? has_sleepers : 0);
      if (state_.compare_exchange_strong(state, taken, std::memory_order_acquire)) return sleeps;
    } else if (!all_spin && (state & has_spinner) == 0) {
      is_spinner = state_.compare_exchange_strong(state, state | has_spinner);
    } else if ((all_spin || is_spinner) && tries <= spins) {
      tries++ < spins ? platform::pause(pauses) : platform::yield_thread();
    } else if (state_.compare_exchange_strong(state, without_me | has_sleepers)) {
      leave_former_cpus();
      platform::futex_wait(state_.word(), without_me | has_sleepers);
      ++sleeps;
      is_spinner = false;
      tries = 0;
    }
  }
}

/// An outside thread that has a CPU to itself never sleeps, like an interrupt handler. Off the
/// machine there can be a thousand of them. There they stand in line and only the first one spins,
/// so that the lock's cache line has the same traffic however many wait.
void Lock::wait_from_outside(core::ExtraM& m) {
  core::Scheduler& s = m.self.scheduler;
  const Time began = platform::stamp();
  if (m.own_cpu == none) {
    spin_or_sleep(s.settings.lock_spins, s.settings.pauses);
  } else if (!s.config.outside_is_off_machine) {
    spin();
  } else {
    const std::uint32_t rings = m.bell.peek();
    if (!s.outside_threads.join_line(*this, m)) platform::spin_while(m.bell, rings);
    spin();
    if (core::ExtraM* next = s.outside_threads.leave_line(*this)) {
      next->bell.store(next->bell.peek() + 1, std::memory_order_release);
    }
  }
  m.lock_wait += platform::stamp() - began;
}

void Lock::spin() {
  for (std::uint32_t state = state_.load(std::memory_order_relaxed);;) {
    if ((state & held) != 0) {
      platform::spin_while(state_.word(), state);
      state = state_.load(std::memory_order_relaxed);
    } else if (state_.compare_exchange_strong(state, state | held, std::memory_order_acquire)) {
      return;
    }
  }
}

/// Unlocks when there are waiters. A spinner is about to take the lock, and its own unlock will
/// see to the sleepers, so none is woken now. Only now and then one is woken all the same, since
/// two threads could otherwise pass the lock between them for ever.
void Lock::pass_on(std::uint32_t state) noexcept {
  constexpr int passes_between_wakes = 16;  // Go's figure.
  const bool sleepers_turn = ++passes_ % passes_between_wakes == 0;
  std::uint32_t cleared = 0;
  do {
    cleared = (state & has_spinner) == 0 || sleepers_turn ? held | has_sleepers : held;
  } while (!state_.compare_exchange_strong(state, state & ~cleared, std::memory_order_release));
  // The next holder may have destroyed the lock by now. A wake-up uses only its address.
  if ((state & cleared & has_sleepers) != 0) platform::futex_wake(state_.word());
}

}  // namespace gmplab::detail
