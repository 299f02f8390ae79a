// Decisions that involve several Ps. On a simulated machine they have exact outcomes.

#include <gmock/gmock.h>

#include <gmplab/gmplab.hpp>
#include <set>

#include "runtime/holding.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;

constexpr const char* two_nodes = "node:2 l3:2 core:2 pu:1";

Config ideal(int procs, Overrides settings = {}) {
  settings["verify"] = "true";
  return {.procs = procs, .settings = std::move(settings), .machine = "ideal"};
}

Config numa(Overrides settings = {}) {
  settings["verify"] = "true";
  return {.policy = "numa", .procs = 8, .settings = std::move(settings), .machine = two_nodes};
}

TEST(GlobalBatch, IsAShareForEachPAndOneMore) {
  int batch = 0;
  run(ideal(4, {{"spin.wake", "never"}}), [&] {
    work(1ms);  // The other Ms go to sleep.
    for (int i = 0; i < 199; ++i) submit([&] { batch = std::max(batch, backlog(current_p())); });
    yield();
  });
  EXPECT_EQ(batch, 200 / 4 + 1);
}

TEST(Stealing, TakesTheOlderHalfRoundedUpAndRunsItsNewest) {
  const auto first_steal = [](const char* amount) {
    std::pair<int, int> g_and_backlog;
    run(ideal(2, {{"steal.amount", amount}, {"queue.next_slot", "false"}}), [&] {
      go([] { work(1ms); });
      work(500us);
      for (int i = 0; i < 9; ++i) {
        go([&, i] {
          g_and_backlog = {i, backlog(current_p())};
          work(1s);
        });
      }
      work(1ms);
    });
    return g_and_backlog;
  };
  EXPECT_EQ(first_steal("half"), std::pair(4, 5));
  EXPECT_EQ(first_steal("one"), std::pair(0, 1));
  EXPECT_EQ(first_steal("all"), std::pair(8, 9));
}

TEST(Stealing, EachRandomPassVisitsEveryBusyPOnce) {
  for (int procs = 2; procs <= 64; ++procs) {
    const auto attempts = [procs](int idle_spells) {
      const auto root = [&] {
        for (int p = 1; p < procs; ++p) go([] { work(1s); });
        work(1ms);
        for (int i = 0; i < idle_spells; ++i) sleep_for(2ms);
      };
      const Stats stats = run(ideal(procs, {{"preempt", "none"}}), root);
      return stats.counters.at("steal_attempts");
    };
    EXPECT_EQ(attempts(1) - attempts(0), 4 * (procs - 1)) << procs;
  }
}

Duration start_delay(const Overrides& settings) {
  Duration delay = forever;
  run(ideal(2, settings), [&] {
    work(1ms);
    go([&, spawned = Clock::now()] { delay = Clock::now() - spawned; });
    work(5ms);
  });
  return delay;
}

TEST(Waking, IsAtOnceDeferredOrNever) {
  EXPECT_LT(start_delay({}), 10us);
  const Duration deferred = start_delay({{"spin.wake", "deferred"}, {"spin.wake_delay", "300us"}});
  EXPECT_THAT(deferred, testing::AllOf(testing::Ge(300us), testing::Lt(310us)));
  EXPECT_EQ(start_delay({{"spin.wake", "never"}}), forever);
}

TEST(Spinning, ForASetTimeTradesCpuForWakeUps) {
  const auto trickle = [](const Overrides& settings) {
    return run(ideal(2, settings), [] {
      for (int i = 0; i < 100; ++i, work(20us)) go([] {});
    });
  };
  const Stats brief = trickle({});
  const Stats timed = trickle({{"spin", "timed"}, {"spin.time", "50us"}});
  EXPECT_GE(brief.counters.at("wakes"), 100);
  EXPECT_LE(timed.counters.at("wakes"), 3);
  EXPECT_GT(timed.cpu, brief.cpu + 1ms);
}

TEST(Handoff, SysmonTakesAPOnItsSecondSighting) {
  const auto wait_behind_call = [](Duration busy_before) {
    Duration wait{0};
    run(ideal(1), [&] {
      work(busy_before);
      yield();
      go([&, spawned = Clock::now()] { wait = Clock::now() - spawned; });
      blocking([] { block_thread(1s); });
    });
    return wait;
  };
  const auto between = [](Duration low, Duration high) {
    return testing::AllOf(testing::Ge(low), testing::Le(high));
  };
  EXPECT_THAT(wait_behind_call(50us), between(20us, 42us));
  EXPECT_THAT(wait_behind_call(105ms), between(10ms, 20ms));  // Sysmon has backed off.
}

TEST(Handoff, NoPIsLostWhenThreadsCannotStart) {
  int finished = 0;
  const Stats stats =
      run(ideal(4, {{"machine.fault.thread_start", "0.7"}, {"handoff.max_threads", "32"}}), [&] {
        go_and_wait(1000, [&](int /*i*/) {
          blocking([] { block_thread(5ms); });
          ++finished;
        });
      });
  EXPECT_EQ(finished, 1000);
  EXPECT_GT(stats.counters.at("thread_failures"), 0);
  EXPECT_EQ(stats.counters.at("threads_peak"), 32);
}

TEST(Numa, WorkThatFitsOneNodeStaysThere) {
  const auto nodes_used = [](const Config& config) {
    std::set<int> used;
    run(config, [&] {
      for (int round = 0; round < 20; ++round) {
        go_and_wait(4, [&](int /*i*/) {
          used.insert(current_node());
          work(1ms);
        });
      }
    });
    return used.size();
  };
  EXPECT_EQ(nodes_used(numa({{"steal.hold_back", "500us"}})), 1);
  Config pinned_gmp = numa({{"placement", "scatter"}});
  pinned_gmp.policy = "gmp";
  EXPECT_EQ(nodes_used(pinned_gmp), 2);
}

TEST(Numa, ARemoteStealWaitsOutTheHoldBack) {
  Duration first_remote = forever;
  const Stats stats = run(numa({{"steal.hold_back", "2ms"}}), [&] {
    const int home = current_node();
    const Time start = Clock::now();
    go_and_wait(8, [&](int /*i*/) {
      if (current_node() != home) first_remote = std::min(first_remote, Clock::now() - start);
      work(8ms);
    });
  });
  EXPECT_THAT(first_remote, testing::AllOf(testing::Ge(2ms), testing::Lt(3ms)));
  EXPECT_GE(stats.counters.at("steals_remote"), 1);
}

TEST(Numa, AWokenGReturnsToItsHomeNode) {
  const auto resumes_on = [](const char* return_home) {
    int node = none;
    run(numa({{"queue.return_home", return_home}, {"queue.hold_back", "1ms"}}), [&] {
      const Chan<int> call;
      const Chan<int> answer;
      go({.node = 1}, [&] { answer.send(call.recv() ? current_node() : none); });
      work(5ms);
      EXPECT_EQ(current_node(), 0);
      call.send(1);
      node = answer.recv().value_or(none);
    });
    return node;
  };
  EXPECT_EQ(resumes_on("true"), 1);
  EXPECT_EQ(resumes_on("false"), 0);
}

TEST(Partitioned, AGStaysOnItsPWhileOthersAreIdle) {
  const Stats stats = run({.policy = "partitioned", .procs = 4, .machine = "ideal"}, [] {
    WaitGroup all(10);
    for (int i = 0; i < 10; ++i) {
      go({.p = 2}, [&] {
        work(1ms);
        yield();
        EXPECT_EQ(current_p(), 2);
        all.done();
      });
    }
    all.wait();
  });
  EXPECT_GE(stats.wall, 10ms);
  EXPECT_EQ(stats.counters.at("migrations"), 0);
}

}  // namespace
}  // namespace gmplab::test
