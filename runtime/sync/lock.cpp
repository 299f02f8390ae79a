#include <gmplab/detail/lock.hpp>

#include "scheduler/activity_scope.hpp"
#include "scheduler/scheduler.hpp"

namespace gmplab::detail {

void Lock::wait() {
  using core::Counter;
  // Only Ms keep count, and only they have a run's settings to hand.
  core::M* m = core::current_m();
  const int spins = m != nullptr ? m->self.scheduler.settings.lock_spins : 4;
  const int pauses = m != nullptr ? m->self.scheduler.settings.pauses : 30;
  const core::ActivityScope scope(core::Activity::lock_wait);
  core::Stopwatch stopwatch;
  if (m != nullptr) stopwatch.start(m->actor().time_sampler.pick());

  // A thread that has slept cannot know that it was the only one, so it leaves the mark on.
  std::uint32_t mark = held;
  const auto try_again = [&] {
    std::uint32_t expected = open;
    return state_.load(std::memory_order_relaxed) == open &&
           state_.compare_exchange_strong(expected, mark, std::memory_order_acquire);
  };
  const auto spin = [&] {
    for (int i = 0; i < spins; ++i) {
      platform::pause(pauses);
      if (try_again()) return true;
    }
    platform::yield_thread();
    return try_again();
  };

  std::uint64_t sleeps = 0;
  while (!spin() && state_.exchange(held_with_sleepers, std::memory_order_acquire) != open) {
    platform::futex_wait(state_, held_with_sleepers);
    ++sleeps;
    mark = held_with_sleepers;
    if (try_again()) break;
  }

  if (m == nullptr) return;
  core::Counters& counters = m->actor().counters;
  const bool of_program = guards_ == Guards::program;
  counters.add(of_program ? Counter::program_lock_waits : Counter::lock_waits);
  counters.add(of_program ? Counter::program_lock_wait_ns : Counter::lock_wait_ns,
               stopwatch.stop());
  if (!of_program) counters.add(Counter::lock_sleeps, sleeps);
}

}  // namespace gmplab::detail
