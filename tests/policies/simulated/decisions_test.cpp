// Decisions that involve several Ps. On a simulated machine they have exact outcomes.

#include <gmock/gmock.h>

#include <gmplab/gmplab.hpp>
#include <set>

#include "policies/simulated/ideal.hpp"
#include "runtime/holding.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;

constexpr const char* two_nodes = "node:2 l3:2 core:2 pu:1";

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

Duration start_delay(const Overrides& settings, const std::string& preset = "gmp") {
  Duration delay = forever;
  run(ideal(2, settings, preset), [&] {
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

TEST(Waking, CanBeDeferredWithoutSysmonsRoundsAndUnderAnyQueueThatAsks) {
  const Overrides deferred = {
      {"spin.wake", "deferred"}, {"spin.wake_delay", "300us"}, {"preempt", "none"}};
  const std::map<std::string, Overrides> presets = {{"global", {}},
                                                    {"numa", {}},
                                                    {"textbook", {}},
                                                    {"forkjoin", {}},
                                                    {"eevdf", {}},
                                                    {"gm", {{"queue.assign", "false"}}},
                                                    {"tokio-like", {{"steal.next_slot", "true"}}}};
  for (auto [preset, settings] : presets) {
    settings.insert(deferred.begin(), deferred.end());
    EXPECT_THAT(start_delay(settings, preset),
                testing::AllOf(testing::Ge(300us), testing::Lt(310us)))
        << preset;
  }
}

TEST(Waking, IsSavedByDeferringIfTheWakerComesToTheWork) {
  const auto wakes = [](const char* wake) {
    const auto root = [] {
      for (int i = 0; i < 100; ++i, work(100us)) go_and_wait(1, [](int /*i*/) {});
    };
    return run(ideal(2, {{"spin.wake", wake}}), root).counters.at("wakes");
  };
  EXPECT_GE(wakes("chained"), 100);
  EXPECT_LE(wakes("deferred"), 2);
}

/// What a second P spends on a G that comes after each of these gaps, over and over.
struct Trickle {
  Trickle(const char* spin, const std::vector<Duration>& gaps) {
    const Stats stats = run(ideal(2, {{"spin", spin},
                                      {"queue.next_slot", "false"},
                                      {"lock.pauses", "2000"},
                                      {"preempt", "none"}}),
                            [&] {
                              for (int i = 0; i < 50; ++i) {
                                for (const Duration gap : gaps) {
                                  go([] {});
                                  work(gap);
                                }
                              }
                            });
    wakes = stats.counters.at("wakes");
    searching = stats.cpu - stats.wall;
  }

  std::uint64_t wakes;
  Duration searching;
};

TEST(Spinning, IsLimitedToAShareOfTheBusyPs) {
  const auto searchers = [](Overrides settings) {
    settings["steal.passes"] = "1000";  // No search ends before the last has begun.
    const Stats stats = run(ideal(16, settings), [] {
      const Time start = Clock::now();
      // Ms that ran out at the same instant would all see no spinner, as in Go.
      for (int p = 1; p < procs(); ++p) {
        go({.p = p}, [end = start + 5ms + p * 100ns] { work(end - Clock::now()); });
      }
      work(9ms);
    });
    return std::ranges::count_if(stats.counters_per_p.at("steal_attempts"),
                                 [](std::uint64_t attempts) { return attempts >= 1000; });
  };
  EXPECT_EQ(searchers({{"spin", "never"}}), 0);
  EXPECT_EQ(searchers({{"spin.limit", "0.25"}}), 4);
  EXPECT_EQ(searchers({{"spin.limit", "0.5"}}), 8);
  EXPECT_EQ(searchers({{"spin", "timed"}, {"spin.time", "0ns"}}), 15);
}

TEST(Spinning, AlwaysBridgesEveryGapWithAWholeCpu) {
  const Trickle always("always", {1ms});
  EXPECT_LE(always.wakes, 2);
  EXPECT_GE(always.searching, 49ms);
}

TEST(Spinning, AlwaysStillFindsADeadlock) {
  const Config config = ideal(2, {{"spin", "always"}, {"spin.linger", "100us"}});
  EXPECT_THROW(run(config, [] { go_and_wait(2, [](int /*i*/) { Chan<int>().recv(); }); }),
               Deadlock);
}

TEST(Spinning, AdaptsToShortGapsAndToLongOnesButNotToBothInTurn) {
  EXPECT_LE(Trickle("adaptive", {100us}).wakes, 8);
  EXPECT_GE(Trickle("timed", {100us}).wakes, 50);

  EXPECT_LT(Trickle("adaptive", {1ms}).searching, 100us);
  EXPECT_GT(Trickle("timed", {1ms}).searching, 2ms);

  EXPECT_GE(Trickle("adaptive", {30us, 1ms}).wakes, 100);
  EXPECT_LE(Trickle("timed", {30us, 1ms}).wakes, 52);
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

/// Makes calls of these lengths on one P, 20 times over, each with a G queued behind it.
struct Calls {
  Calls(const char* handoff, const std::vector<std::pair<Site, Duration>>& calls) {
    const Stats stats = run(ideal(1, {{"handoff", handoff}, {"sysmon.sleep", "200us"}}), [&] {
      for (int i = 0; i < 20; ++i) {
        for (const auto& call : calls) {
          go([this, spawned = Clock::now()] { waited += Clock::now() - spawned; });
          blocking([&] { block_thread(call.second); }, call.first);
          yield();
        }
      }
    });
    on_entry = stats.counters.at("handoffs") - stats.counters.at("retakes");
  }

  std::uint64_t on_entry;
  Duration waited{0};
};

TEST(Handoff, AdaptsToEachCallSite) {
  const Site here{"a.cpp", 1};
  for (const Site elsewhere : {Site{here.file, 2}, Site{"b.cpp", here.line}}) {
    const std::vector<std::pair<Site, Duration>> calls = {{here, 1us}, {elsewhere, 1ms}};
    const Calls adaptive("adaptive", calls);
    EXPECT_EQ(adaptive.on_entry, 19);  // Each slow call but the first.
    EXPECT_EQ(Calls("immediate", calls).on_entry, 40);
    EXPECT_LT(10 * adaptive.waited, Calls("sysmon", calls).waited);
  }
}

TEST(Handoff, GuessesWrongAtASiteWhoseCallsAlternate) {
  const Site site = Site::here();
  const std::vector<std::pair<Site, Duration>> calls = {{site, 1ms}, {site, 1us}};
  const Calls adaptive("adaptive", calls);
  EXPECT_EQ(adaptive.on_entry, 20);  // All of them quick.
  EXPECT_GT(adaptive.waited, 20 * 200us);
}

TEST(Handoff, LeavesSitesBeyondItsTableToSysmon) {
  std::vector<std::pair<Site, Duration>> calls;
  calls.reserve(520);
  for (int line = 0; line < 520; ++line) calls.emplace_back(Site{"a.cpp", line}, 60us);
  EXPECT_EQ(Calls("adaptive", calls).on_entry, 19 * 512);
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

TEST(Handoff, ARefusedThreadIsSoonAskedForAgainEvenIfSysmonHasNoRounds) {
  std::uint64_t most_failures = 0;
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    Config config = ideal(
        2, {{"machine.fault.thread_start", "0.6"}, {"preempt", "none"}, {"handoff", "never"}});
    config.seed = seed;
    Duration delay = Duration::max();
    const Stats stats = run(config, [&] {
      go([&delay, spawned = Clock::now()] { delay = Clock::now() - spawned; });
      work(1s);
    });
    const std::uint64_t failures = stats.counters.at("thread_failures");
    EXPECT_LT(delay, 20us * (1 << failures)) << "with seed " << seed;
    most_failures = std::max(most_failures, failures);
  }
  EXPECT_GE(most_failures, 4);
}

TEST(Numa, ASearchAmongManyIdlePsIsNotMuchLongerThanAmongFew) {
  const auto time_of_a_search = [](int procs) {
    const Config config{.policy = "numa",
                        .procs = procs,
                        .settings = {{"stats", "full"}},
                        .machine = "package:4 numa:1 core:128 pu:1"};
    const Stats stats = run(config, [] {
      for (int round = 0; round < 300; ++round) {
        go_and_wait(2, [](int /*i*/) { work(100us); });
      }
    });
    return stats.counters.at("spin_ns") / stats.counters.at("spins");
  };
  EXPECT_LT(time_of_a_search(512), 2 * time_of_a_search(8));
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

TEST(Numa, AGForAnotherNodeGoesToThePartnerOfItsSpawner) {
  // Ps 0 to 3 are on node 0. Nobody steals, so a G runs where it was put.
  const auto partner_of = [](int p, int procs) {
    int partner = none;
    Config config = numa({{"steal", "none"}});
    config.procs = procs;
    run(config, [&] {
      WaitGroup running(1);
      go({.p = p}, [&] {
        go({.node = 1 - current_node()}, [&] {
          partner = current_p();
          running.done();
        });
      });
      running.wait();
    });
    return partner;
  };
  EXPECT_EQ(partner_of(2, 8), 6);
  EXPECT_EQ(partner_of(7, 8), 3);
  EXPECT_EQ(partner_of(3, 6), 5);
}

TEST(Numa, AGStillGoesHomeWhenThePartnerHasRetired) {
  int node = none;
  run(numa({{"steal", "none"}, {"queue.hold_back", "1ms"}}), [&] {
    set_procs(5);
    WaitGroup running(1);
    go({.p = 2}, [&] {
      go({.node = 1}, [&] {
        node = current_node();
        running.done();
      });
    });
    running.wait();
  });
  EXPECT_EQ(node, 1);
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
