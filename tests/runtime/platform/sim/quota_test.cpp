#include <gtest/gtest.h>

#include <algorithm>
#include <gmplab/gmplab.hpp>
#include <gmplab/random.hpp>

#include "runtime/platform/sim/bare_machine.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;

Config under_quota(const std::string& cpus, int procs, Overrides more = {}) {
  more.emplace("machine.quota", cpus);
  return {.procs = procs, .settings = more, .machine = "graviton3"};
}

/// Keeps every P computing, and returns the longest time in which none of them got on.
Duration longest_stall(Duration each) {
  Time last_step = Clock::now();
  Duration longest{0};
  WaitGroup all;
  for (int g = 0; g < procs(); ++g) {
    all.go([&] {
      for (Duration done{0}; done < each; done += 100us) {
        work(100us);
        const Time now = Clock::now();
        longest = std::max(longest, now - last_step);
        last_step = std::max(last_step, now);
      }
    });
  }
  all.wait();
  return longest;
}

TEST(Quota, CapsCpuTimeAndStallsForTheRestOfEachPeriod) {
  for (const auto& [procs, period] : {std::pair(8, 100ms), {16, 100ms}, {64, 100ms}, {8, 20ms}}) {
    SCOPED_TRACE(testing::Message() << procs << " Ps, " << period.count() << " ms");
    Duration stall{0};
    const Stats stats =
        run(under_quota("4", procs, {{"machine.quota_period", to_string(Duration(period))}}),
            [&, each = 4s / (1.0 * procs)] {
              stall = longest_stall(std::chrono::duration_cast<Duration>(each));
            });
    EXPECT_LE(stats.cpu, 4 * (stats.wall + period));
    EXPECT_GE(stats.cpu, 4 * (stats.wall - period));
    // Some CPUs get one more slice of 5 ms than the others.
    const double predicted = Duration(period).count() * (1 - 4.0 / procs);
    EXPECT_NEAR(stall.count(), predicted, 5 * ms);
  }
}

TEST(Quota, TheTimeSplitSaysForHowLongEachPWasThrottled) {
  // The work ends well inside the tenth period, so all Ps have some until then.
  const Stats stats = run(under_quota("4", 16), [] { longest_stall(240ms); });
  Duration whole{0};
  for (const auto& [name, time] : stats.time_split) whole += time;
  EXPECT_EQ(whole, 16 * stats.wall);
  EXPECT_NEAR(stats.time_split.at("running").count(), 3840 * ms, 20 * ms);
  EXPECT_NEAR(stats.time_split.at("throttled").count(), (16 * stats.wall - 3840ms).count(),
              0.05 * whole.count());
  EXPECT_GE(stats.counters.at("machine_throttled_ns"), stats.time_split.at("throttled").count());
  EXPECT_NEAR(stats.counters.at("machine_throttled_periods"), 10, 1);
  EXPECT_FALSE(stats.idle_with_work);
}

TEST(Quota, ThatIsNotUsedUpChangesNothing) {
  const auto program = [] { longest_stall(150ms); };
  const Stats free = run({.procs = 3, .machine = "graviton3"}, program);
  const Stats limited = run(under_quota("4", 3), program);
  EXPECT_NEAR(limited.wall.count(), free.wall.count(), 0.1 * ms);
  EXPECT_EQ(limited.time_split.at("throttled"), 0ns);
  EXPECT_FALSE(free.time_split.contains("throttled"));
}

TEST(Quota, SetsTheDefaultNumberOfPsAsInGo) {
  EXPECT_EQ(resolve(under_quota("2.5", 0)).procs, 3);
  EXPECT_EQ(resolve(under_quota("0.5", 0)).procs, 2);
  EXPECT_EQ(resolve(under_quota("0.5", 0, {{"cpus", "7"}})).procs, 1);
  EXPECT_EQ(resolve(under_quota("100", 0)).procs, 64);
  EXPECT_THROW(resolve(under_quota("0.001", 0)), BadInput);
}

TEST(Quota, HoldsForAnyMixOfThreadsThatComputeSleepAndMove) {
  for (std::uint64_t seed = 1; seed <= 30; ++seed) {
    Random random(seed);
    const double quota = (1 + random.below(12)) / 4.0;
    const BareMachine machine{
        "core:2 pu:2",
        {{"machine.quota", std::to_string(quota)}, {"machine.quota_period", "10ms"}},
        seed};
    machine.run([&] {
      const Time start = Clock::now();
      Crew crew;
      for (int thread = random.below(8); thread >= 0; --thread) {
        crew.add({0, 1, 2, 3}, [&] {
          for (int step = 0; step < 40; ++step) {
            compute(random.below(3000) * 1us);
            if (random.below(3) == 0) platform::sleep(random.below(3000) * 1us);
            if (random.below(8) == 0) platform::bind({random.below(4)});
            if (random.below(8) == 0) platform::yield_thread();
            const Duration used = platform::process_cpu_time();
            ASSERT_LE(used.count(), quota * (Clock::now() - start + 11ms).count()) << seed;
          }
        });
      }
    });
  }
}

}  // namespace
}  // namespace gmplab::test
