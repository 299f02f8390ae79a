// On a simulated machine the split is exact, so each case has an answer that can be worked out.

#include <gtest/gtest.h>

#include "checker/scenarios/tree.hpp"
#include "policies/simulated/ideal.hpp"
#include "runtime/holding.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;

double ms(Duration time) { return std::chrono::duration<double, std::milli>(time).count(); }
double ms(const Stats& stats, const char* activity) { return ms(stats.time_split.at(activity)); }
double missed_ms(const Stats& stats) { return ms(stats.idle_with_work.value_or(-1ms)); }

Duration whole(const Stats& stats) {
  Duration sum{0};
  for (const auto& [activity, time] : stats.time_split) sum += time;
  return sum;
}

void do_everything() {
  Mutex mutex;
  go_and_wait(200, [&](int i) {
    work(10us);
    if (i % 3 == 0) yield();
    if (i % 7 == 0) blocking([] { block_thread(100us); });
    if (i % 11 == 0) sleep_for(50us);
    const std::lock_guard held(mutex);
    work(1us);
  });
}

TEST(TimeSplit, AddsUpToPsTimesWallTimeUnderEveryPreset) {
  for (const char* preset : {"gmp", "gm", "global", "numa", "partitioned", "shinjuku-like"}) {
    const Stats stats = run({.policy = preset, .procs = 6, .machine = "xeon-2s"}, do_everything);
    EXPECT_EQ(whole(stats), 6 * stats.wall) << preset;
    EXPECT_EQ(stats.time_samples, 0);
    EXPECT_LE(missed_ms(stats), ms(stats, "idle")) << preset;
  }
}

TEST(TimeSplit, RunningIsTheWorkThatWasAskedForAndBusyIsTheCpuTime) {
  for (const char* preset : {"gmp", "gm", "global", "numa"}) {
    const Stats stats = run({.policy = preset, .procs = 8, .machine = "xeon-2s"},
                            [] { go_and_wait(2000, [](int /*i*/) { work(50us); }); });
    EXPECT_NEAR(ms(stats, "running"), 100, 2) << preset;
    EXPECT_NEAR(ms(whole(stats)) - ms(stats, "idle"), ms(stats.cpu), 3) << preset;
  }
}

TEST(TimeSplit, APIsBlockedOnlyWhileACallHoldsIt) {
  const auto call = [] { blocking([] { block_thread(5ms); }); };
  const Stats kept = run(ideal(1, {{"handoff", "never"}}), call);
  EXPECT_NEAR(ms(kept, "blocked"), 5, 0.01);
  const Stats given_up = run(ideal(1, {{"handoff", "immediate"}}), call);
  EXPECT_NEAR(ms(given_up, "blocked"), 0, 0.01);
  EXPECT_NEAR(ms(given_up, "idle"), 5, 0.01);
}

TEST(TimeSplit, ASpinnerIsSearching) {
  const Stats stats = run(ideal(2, {{"spin", "timed"}, {"spin.time", "1ms"}}), [] {
    go([] {});
    work(4ms);
  });
  EXPECT_NEAR(ms(stats, "running"), 4, 0.01);
  EXPECT_GE(ms(stats, "searching"), 1);
  EXPECT_GE(ms(stats, "idle"), 1.9);
}

TEST(TimeSplit, LockWaitAgreesWithTheCounterOfTheSchedulersLock) {
  const Stats stats = run(
      {.policy = "global", .procs = 16, .settings = {{"stats", "full"}}, .machine = "xeon-2s"}, [] {
        go_and_wait(32, [](int /*i*/) {
          for (int round = 0; round < 200; ++round) yield();
        });
      });
  std::uint64_t counted = 0;
  for (const char* name : {"lock_wait_ns", "program_lock_wait_ns"}) {
    for (const std::uint64_t of_p : stats.counters_per_p.at(name)) counted += of_p;
  }
  EXPECT_GT(ms(stats, "lock_wait"), 0.5 * ms(whole(stats)));
  EXPECT_NEAR(ms(stats, "lock_wait"), ms(Duration(counted)), 0.05 * ms(Duration(counted)));
}

TEST(TimeSplit, MarkingIsTheCollectorsTime) {
  const Stats stats = run(ideal(2, {{"gc.cost.mark", "2us"}}), [] {
    const gc::Root<check::Tree> tree = gc::make<check::Tree>(10);
    gc::collect();
  });
  const double marking = ms(1023 * 2us);
  EXPECT_NEAR(ms(stats, "collector"), marking, 0.05 * marking);
  EXPECT_LT(ms(stats, "running"), 0.05 * marking);
}

TEST(TimeSplit, APCountsOnlyWhileItIsOneOfTheRunsPs) {
  Config config = ideal(1);
  config.most_procs = 4;
  const Stats stats = run(config, [] {
    work(1ms);
    set_procs(4);
    work(2ms);
    set_procs(2);
    work(1ms);
  });
  EXPECT_NEAR(ms(whole(stats)), 1 + 4 * 2 + 2, 0.05);
  EXPECT_NEAR(ms(stats, "running"), 4, 0.05);
}

TEST(TimeSplit, IdleWithWorkCountsIdlePsOrWaitingGsWhicheverAreFewer) {
  const auto queue_at_one_p = [](int gs) {
    return [gs] {
      WaitGroup finished(gs);
      for (int g = 0; g < gs; ++g) {
        go({.p = 0}, [&] {
          work(1ms);
          finished.done();
        });
      }
      finished.wait();
    };
  };
  // With two Ps idle, 4, 3, 2, 1 and 0 Gs wait for a millisecond each.
  EXPECT_NEAR(missed_ms(run(ideal(3, {}, "partitioned"), queue_at_one_p(5))), 2 + 2 + 2 + 1, 0.01);
  EXPECT_NEAR(missed_ms(run(ideal(3), queue_at_one_p(5))), 0, 0.05);
}

TEST(TimeSplit, IsLeftOutWithoutStatistics) {
  const Stats stats = run(ideal(2, {{"stats", "off"}}), do_everything);
  EXPECT_TRUE(stats.time_split.empty());
  EXPECT_FALSE(stats.idle_with_work);
}

}  // namespace
}  // namespace gmplab::test
