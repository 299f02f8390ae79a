#include <gmock/gmock.h>

#include <gmplab/gmplab.hpp>
#include <set>

#include "lifecycle/world.hpp"
#include "runtime/holding.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;

// The tests of the network and of the collector reach the steps that are theirs.
TEST(Search, EachStepFindsAGSoonerOrLater) {
  std::map<std::string, std::uint64_t> total;
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    const Overrides settings = {{"machine.interleave", "random"},
                                {"machine.longest_delay", "1us"},
                                {"queue.global_interval", "7"},
                                {"steal.next_slot_wait", "0ns"}};
    Stats stats = run({.procs = 2, .settings = settings, .seed = seed, .machine = "ideal"}, [=] {
      Random random(seed);
      for (int i = 0; i < 200; ++i, work(Duration(random.below(3000)))) {
        i % 2 == 0 ? go([] {}) : static_cast<void>(submit([] {}));
      }
      go_and_wait(20, [](int /*i*/) { sleep_for(1us); });
    });
    for (const auto& [name, count] : stats.counters) total[name] += count;
  }
  for (const char* step :
       {"timers_fired", "found_overdue", "found_next", "found_local", "found_shared",
        "found_stolen", "relooks_global", "relooks_queues", "m_parks"}) {
    EXPECT_GT(total.at(step), 0) << step;
  }
}

TEST(Search, IsAsQuickAfterATimeSliceThatEndedWithNoCheckpoint) {
  const auto time_of_yields = [](Duration first_turn) {
    const Overrides settings = {{"preempt.force", "false"}};
    Duration took{0};
    run({.policy = "fast", .procs = 1, .settings = settings, .machine = "xeon-2s"}, [&] {
      go([] {
        while (true) yield();
      });
      charge(first_turn);
      const Time began = Clock::now();
      for (int i = 0; i < 5000; ++i) yield();
      took = Clock::now() - began;
    });
    return took / 1.0us;
  };
  EXPECT_LT(time_of_yields(20ms), 1.03 * time_of_yields(0ms));
}

TEST(Search, EachRandomWalkNamesEveryPOnceAndWalksDiffer) {
  for (int procs = 1; procs <= 64; ++procs) {
    run({.procs = procs, .machine = "ideal"}, [procs] {
      core::P& p = *core::current_m()->p;
      policy::StealPolicy& policy = *p.scheduler.policies.steal;
      std::set<std::vector<int>> walks;
      for (int pass = 0; pass < 40; ++pass) {
        std::vector<int> walk(procs);
        for (int step = 0; step < procs; ++step) walk[step] = policy.victim(p.own_view, pass, step);
        EXPECT_EQ(policy.victim(p.own_view, pass, procs), none);
        EXPECT_EQ(std::set(walk.begin(), walk.end()).size(), procs);
        walks.insert(walk);
      }
      EXPECT_GE(walks.size(), std::min(procs, 8));
    });
  }
}

TEST(World, GsKeepTheirPAndTheirMAcrossAStop) {
  int changes_of_m = 0;
  const Stats stats = run({.procs = 4, .machine = "xeon-2s"}, [&] {
    for (int i = 0; i < 3; ++i) {
      go([&] {
        for (const core::M* m = core::current_m();; work(10us)) {
          changes_of_m += std::exchange(m, core::current_m()) != core::current_m() ? 1 : 0;
        }
      });
    }
    for (int stop = 0; stop < 20; ++stop) {
      work(300us);
      const core::StoppedWorld world("test");
      work(20us);
    }
    work(300us);
  });
  EXPECT_GE(stats.counters.at("halts"), 3 * 19);
  EXPECT_EQ(stats.counters.at("migrations"), 0);
  EXPECT_EQ(changes_of_m, 0);
}

TEST(World, AStoppedGGoesOnBeforeTheGsThatWereQueued) {
  for (const char* preset : {"gmp", "gm", "global", "numa"}) {
    bool overtaken = false;
    run({.policy = preset, .procs = 2, .machine = "ideal"}, [&] {
      go([] { work(1s); });
      work(1ms);
      submit([&] { overtaken = true; });
      { const core::StoppedWorld world("test"); }
      work(1ms);
    });
    EXPECT_FALSE(overtaken) << preset;
  }
}

TEST(World, GsAdvanceAlthoughStopsComeFasterThanAnMWakes) {
  int steps = 0;
  const Overrides settings = {{"machine.kernel.wake_latency", "200us"}, {"preempt", "none"}};
  run({.procs = 2, .settings = settings, .machine = "ideal"}, [&] {
    go([&] {
      for (;; ++steps) checkpoint();
    });
    while (steps == 0) work(1us);
    { const core::StoppedWorld world("test"); }
    steps = 0;
    for (int stop = 0; stop < 20; ++stop) {
      const core::StoppedWorld world("test");
      work(1us);
    }
    EXPECT_GE(steps, 19);
  });
}

TEST(SchedTrace, PrintsALineEachPeriodInTheFormatOfGo) {
  testing::internal::CaptureStderr();
  run({.procs = 2, .settings = {{"schedtrace", "5ms"}, {"preempt", "none"}}, .machine = "ideal"},
      [] {
        go([] { work(1s); });
        work(1ms);
        for (int i = 0; i < 4; ++i) go([] {});
        submit([] {});
        work(5ms);
      });
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::MatchesRegex(
                  "SCHED 0ms: [^\n]*\n"
                  "SCHED 5ms: gomaxprocs=2 idleprocs=0 threads=3 spinningthreads=0 needspinning=0 "
                  "idlethreads=0 runqueue=1 \\[ 3 0 \\] schedticks=\\[ 1 1 \\]\n"));
}

}  // namespace
}  // namespace gmplab::test
