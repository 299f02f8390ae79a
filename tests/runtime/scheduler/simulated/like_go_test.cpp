// Small decisions of Go's runtime that change no result, and so show only in times and counts.

#include <gtest/gtest.h>

#include <gmplab/detail/lock.hpp>
#include <gmplab/gmplab.hpp>
#include <mutex>

#include "runtime/holding.hpp"
#include "runtime/platform/sim/bare_machine.hpp"
#include "scheduler/scheduler.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;
using Guards = detail::Lock::Guards;

std::uint64_t count_on_this_p(core::Counter counter) {
  return core::current_m()->p->counters[static_cast<std::size_t>(counter)];
}

/// How many of seven waiters sleep, when a lock is held for less time than a spin lasts.
std::uint64_t sleepers_behind(Guards guards) {
  detail::Lock lock(guards);
  const Overrides settings = {{"lock.spins", "10000"}};
  std::uint64_t sleepers = 0;
  run({.procs = 8, .settings = settings, .machine = "ideal"}, [&] {
    const Time start = Clock::now() + 1ms;
    go_and_wait(8, [&](int i) {
      while (Clock::now() < start + (i == 0 ? 0us : 5us)) compute(100ns);
      const std::uint64_t before = count_on_this_p(core::Counter::lock_sleeps);
      const std::lock_guard held(lock);
      if (i == 0) compute(20us);
      sleepers += count_on_this_p(core::Counter::lock_sleeps) > before ? 1 : 0;
    });
  });
  return sleepers;
}

TEST(RuntimeLock, OneWaiterSpinsExceptOnTheSchedulers) {
  EXPECT_EQ(sleepers_behind(Guards::runtime), 6);
  EXPECT_EQ(sleepers_behind(Guards::scheduler), 0);
}

TEST(RuntimeLock, ExcludesAndWakesEverySleeperInAnyInterleaving) {
  for (std::uint64_t seed = 1; seed <= 200; ++seed) {
    const Overrides settings = {{"machine.interleave", "random"},
                                {"machine.longest_delay", "1us"},
                                {"machine.store_buffers", "true"}};
    int turns = 0;
    BareMachine{.settings = settings, .seed = seed}.run([&] {
      detail::Lock lock(seed % 4 == 0 ? Guards::scheduler : Guards::runtime);
      Crew crew;
      for (int cpu = 1; cpu <= 5; ++cpu) {
        crew.add({cpu}, [&] {
          for (int i = 0; i < 10; ++i) {
            const std::lock_guard held(lock);
            const int seen = turns;
            compute(i * 40ns);
            turns = seen + 1;
          }
        });
      }
    });
    EXPECT_EQ(turns, 50) << seed;
  }
}

/// The P on which the root G goes on after `wait`, if P 0 went idle first and P 1 after it.
int p_after(const std::function<void()>& wait, const std::string& placement) {
  const Overrides settings = {
      {"placement", placement}, {"handoff", "immediate"}, {"machine.net.latency", "5ms"}};
  int p = none;
  run({.procs = 2, .settings = settings, .machine = "ideal"}, [&] {
    go([] { work(2ms); });
    work(1ms);
    ASSERT_EQ(core::current_m()->p->id, 0);
    wait();
    p = core::current_m()->p->id;
  });
  return p;
}

TEST(IdlePs, AfterATimerACallOrAPollTheLatestIsTakenUnlessPsArePinned) {
  const std::map<std::string, std::function<void()>> waits = {
      {"timer", [] { sleep_for(5ms); }},
      {"call", [] { blocking([] { block_thread(5ms); }); }},
      {"poll", [] {
         const auto ends = net::pipe().or_throw();
         std::array<char, 1> byte{};
         ends[1].write("x").or_throw();
         ends[0].read(byte).or_throw();
       }}};
  for (const auto& [name, wait] : waits) {
    EXPECT_EQ(p_after(wait, "none"), 1) << name;
    EXPECT_EQ(p_after(wait, "compact"), 0) << name;
  }
}

TEST(Sysmon, TimersDoNotKeepItAlert) {
  Stats stats = run({.procs = 2, .machine = "ideal"}, [] {
    work(50ms);  // Sysmon backs off to a round every 10 ms.
    for (int i = 0; i < 20; ++i) {
      sleep_for(15ms);
      work(1ms);
    }
  });
  // About 65 rounds go by while it backs off. Each timer would add 50 if it undid that.
  EXPECT_LT(stats.counters.at("sysmon_rounds"), 130);
}

TEST(Gm, AMutexParksItsWaiterAtOnce) {
  const auto parks_under = [](const char* preset) {
    const Stats stats = run({.policy = preset, .procs = 2, .machine = "ideal"}, [&] {
      Mutex mutex;
      Atomic<bool> is_asking{false};
      mutex.lock();
      go([&] {
        is_asking.store(true);
        const std::lock_guard held(mutex);
      });
      while (!is_asking.load()) compute(1ns);
      compute(50ns);
      mutex.unlock();
      work(1ms);
    });
    return stats.counters.at("parks");
  };
  EXPECT_EQ(parks_under("gmp"), 0);
  EXPECT_EQ(parks_under("gm"), 1);
}

}  // namespace
}  // namespace gmplab::test
