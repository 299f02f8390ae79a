// Who marks, when, and for how long. On a simulated machine these have exact outcomes.

#include <gtest/gtest.h>

#include "checker/scenarios/graph_model.hpp"
#include "checker/scenarios/tree.hpp"
#include "gc/quota.hpp"
#include "runtime/holding.hpp"

namespace gmplab::test {
namespace {

using namespace check;
using namespace std::chrono_literals;

constexpr double kib = 1024;

Config ideal(int procs, Overrides settings = {}, const char* preset = "gmp") {
  settings["verify"] = "true";
  return {.policy = preset, .procs = procs, .settings = std::move(settings), .machine = "ideal"};
}

/// One cycle of about 16 ms of marking, beside Gs that each keep a P busy.
Stats mark_beside(int busy_gs, Config config) {
  config.settings["gc.cost.mark"] = "2us";
  config.settings["gc.batch"] = "16";
  return run(config, [&] {
    const gc::Root<Tree> tree = gc::make<Tree>(13);
    for (int g = 0; g < busy_gs; ++g) {
      go([&] {
        for (;; yield()) work(20us);
      });
    }
    gc::collect();
  });
}

double share_of_marking(const Stats& stats, const std::string& role) {
  const Duration marking = stats.distributions.at("gc_marking").max();
  return static_cast<double>(stats.counters.at("gc_" + role + "_ns")) /
         (marking.count() * stats.procs);
}

TEST(MarkWorkers, TakeAQuarterOfThePsAsGoRoundsIt) {
  const std::array dedicated = {0, 0, 0, 1, 1, 1, 2, 2};
  const std::array fractional = {0.25, 0.25, 0.25, 0.0, 0.0, 1.0 / 12, 0.0, 0.0};
  for (int procs = 1; procs <= 8; ++procs) {
    SCOPED_TRACE(procs);
    const gc::Quota quota = gc::Quota::of(procs, 0.25, true, false);
    EXPECT_EQ(quota.dedicated, dedicated[procs - 1]);
    EXPECT_DOUBLE_EQ(quota.fractional, fractional[procs - 1]);
    EXPECT_EQ(quota.idle, procs - quota.dedicated);
    EXPECT_EQ(gc::Quota::of(procs, 0.25, true, true).idle, procs < 4 ? 1 : 0);

    const Stats stats = mark_beside(2 * procs, ideal(procs));
    EXPECT_EQ(stats.counters.at("gc_dedicated_peak"), quota.dedicated);
    EXPECT_NEAR(share_of_marking(stats, "dedicated"), 1.0 * quota.dedicated / procs, 0.02);
    // A dedicated worker's P does no fractional work.
    const double from_others = quota.fractional * (procs - quota.dedicated) / procs;
    EXPECT_GE(share_of_marking(stats, "fractional"), 0.95 * from_others);
    EXPECT_LE(share_of_marking(stats, "fractional"), 1.25 * from_others);
    EXPECT_LT(share_of_marking(stats, "idle"), 0.02);
    EXPECT_GT(stats.counters.at("found_mark_worker"), 0);
  }
}

TEST(MarkWorkers, FollowTheShareThatIsSet) {
  const Stats stats = mark_beside(8, ideal(4, {{"gc.worker_share", "0.5"}}));
  EXPECT_NEAR(share_of_marking(stats, "dedicated"), 0.5, 0.03);
}

TEST(MarkWorkers, FillTheIdlePsUnlessThatIsTurnedOff) {
  const Stats with = mark_beside(0, ideal(4));
  EXPECT_EQ(with.counters.at("gc_idle_peak"), 3);
  EXPECT_GT(share_of_marking(with, "idle"), 0.6);
  EXPECT_GT(with.counters.at("found_idle_mark"), 0);
  for (const int procs : {1, 4}) {
    const Stats without = mark_beside(0, ideal(procs, {{"gc.idle_marking", "false"}}));
    EXPECT_EQ(without.counters.at("found_idle_mark"), 0);
    EXPECT_NEAR(share_of_marking(without, procs == 1 ? "fractional" : "dedicated"), 0.26, 0.05);
  }
}

TEST(MarkWorkers, ThatAreIdleMakeWayForAG) {
  Duration wait{0};
  run(ideal(1, {{"gc.cost.mark", "2us"}, {"gc.batch", "16"}, {"gc.worker_share", "0.01"}}), [&] {
    const gc::Root<Tree> tree = gc::make<Tree>(13);
    const OutsideThread outside([&](const OutsideThread& thread) {
      const Time sent = Clock::now() + 5ms;
      thread.wait_until(sent);
      submit([&, sent] {
        EXPECT_TRUE(gc::status().marking);
        wait = Clock::now() - sent;
      });
    });
    gc::collect();
  });
  EXPECT_GT(wait, 0us);
  EXPECT_LT(wait, 200us);
}

TEST(MarkWorkers, ThatAreDedicatedSendTheirQueueAwayWhenPreempted) {
  // Without stealing, nothing else can get Gs from behind the worker.
  const Overrides settings = {{"steal", "none"},        {"gc.worker_share", "0.5"},
                              {"gc.cost.mark", "20us"}, {"gc.idle_marking", "false"},
                              {"gc.batch", "16"},       {"preempt.slice", "1ms"}};
  int ran_while_marking = 0;
  run(ideal(2, settings), [&] {
    const gc::Root<Tree> tree = gc::make<Tree>(12);
    Atomic<bool> other_p_is_taken{false};
    go({.p = 1 - current_p()}, [&] {
      other_p_is_taken.store(true);
      while (gc::status().cycles == 0) work(50us);
    });
    while (!other_p_is_taken.load()) work(1us);
    // Each P has Gs queued as marking begins, whichever of them gets the worker.
    for (int g = 0; g < 8; ++g) {
      go({.p = g % 2}, [&] { ran_while_marking += gc::status().marking ? 1 : 0; });
    }
    gc::collect();
  });
  EXPECT_EQ(ran_while_marking, 8);
}

TEST(MarkWorkers, AreFoundByAnMThatHadGivenUpItsP) {
  std::uint64_t relooks = 0;
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    Config config = ideal(
        3, {{"machine.interleave", "random"}, {"machine.longest_delay", "5us"}, {"gc.batch", "2"}});
    config.seed = seed;
    relooks += run(config, [] {
                 const gc::Root<Tree> tree = gc::make<Tree>(4);
                 for (int cycle = 0; cycle < 10; ++cycle) gc::collect();
               }).counters.at("relooks_mark");
  }
  EXPECT_GT(relooks, 0);
}

/// 512 KiB stay live while four Gs allocate 4 MiB.
Stats churn(const Config& config) {
  return run(config, [] {
    const gc::Root<Tree> tree = gc::make<Tree>(13);
    go_and_wait(4, [](int /*g*/) {
      for (int n = 0; n < 16 * 1024; ++n) gc::make<Tree>();
    });
    EXPECT_EQ(tree->size(), 8191);
  });
}

TEST(Pacing, BoundsTheHeapWhenAllocationOutrunsTheWorkers) {
  for (const char* preset : {"gmp", "gm", "global", "numa", "textbook"}) {
    for (const int procs : {1, 4}) {
      SCOPED_TRACE(preset + std::to_string(procs));
      const Stats stats = churn(ideal(
          procs, {{"gc.min_heap", "256KiB"}, {"gc.cost.mark", "1us"}, {"gc.worker_share", "0.01"}},
          preset));
      EXPECT_GT(stats.counters.at("gc_assists"), 0);
      EXPECT_LE(stats.counters.at("gc_heap_peak_bytes"), 1.1 * 1024 * kib + procs * 16 * kib);
      EXPECT_LE(stats.counters.at("gc_span_bytes"), 1.5 * 1024 * kib);
      EXPECT_LE(stats.distributions.at("gc_pause").count(),
                2 * stats.counters.at("gc_cycles") + stats.counters.at("gc_mark_restarts") + 2);
    }
  }
}

TEST(Pacing, StartsACycleOnceTheHeapHasGrownAsFarAsIsSet) {
  for (const double growth : {0.5, 3.0}) {
    const Overrides settings = {
        {"gc.min_heap", "128KiB"}, {"gc.growth", std::to_string(growth)}, {"gc.trigger", "0.8"}};
    run(ideal(1, settings), [&] {
      const gc::Root<Tree> tree = gc::make<Tree>(13);
      gc::collect();
      while (!gc::status().marking) gc::make<Tree>();
      EXPECT_NEAR(gc::status().heap_bytes, 512 * kib * (1 + 0.8 * growth), 9 * kib);
    });
  }
}

TEST(ForcedCycle, ComesTwoMinutesAfterTheLast) {
  for (const char* preset : {"gmp", "gm", "global", "numa", "textbook"}) {
    SCOPED_TRACE(preset);
    const Stats stats = run(ideal(4, {}, preset), [] {
      sleep_for(50s);
      gc::make<int>();
      sleep_for(50s);
      gc::collect();
      const Time start = Clock::now();
      const Chan<Time> finalized(1);
      for (const auto due : {120s, 240s}) {
        gc::add_finalizer(gc::make<int>(),
                          [&](const gc::Root<int>&) { finalized.send(Clock::now()); });
        sleep_until(start + due + 1s);
        const Duration after = finalized.try_recv().value_or(start) - start;
        EXPECT_GE(after, due - 1ms);
        EXPECT_LT(after, due + 20ms);
      }
    });
    EXPECT_EQ(stats.counters.at("gc_cycles"), 3);
    EXPECT_EQ(stats.counters.at("gc_cycles_forced"), 2);
  }
}

TEST(ForcedCycle, FollowsThePeriodThatIsSet) {
  const auto cycles_in_an_hour = [](const char* period) {
    return run(ideal(1, {{"gc.forced_period", period}}),
               [] {
                 gc::make<int>();
                 sleep_for(1h + 1min);
               })
        .counters.at("gc_cycles_forced");
  };
  EXPECT_EQ(cycles_in_an_hour("600s"), 6);
  EXPECT_EQ(cycles_in_an_hour("0ns"), 0);
}

TEST(SimulatedCollection, AgreesWithTheModelAndRepeatsExactly) {
  const auto exercise = [] {
    GraphModel model;
    const Overrides settings = {{"gc.min_heap", "4KiB"}, {"gc.batch", "2"}};
    const Stats stats = run({.procs = 8, .settings = settings, .machine = "node:2 core:4 pu:1"},
                            [&] { model.exercise(Random(1), 16, 200); });
    EXPECT_GT(model.steps_while_marking, 16 * 200 / 10);
    return std::pair(stats.wall, stats.counters);
  };
  EXPECT_EQ(exercise(), exercise());
}

}  // namespace
}  // namespace gmplab::test
