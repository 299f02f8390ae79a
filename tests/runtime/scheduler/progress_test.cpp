// Work that is queued gets run. A lost wake-up shows as a stall report, which fails the test.

#include <gmock/gmock.h>

#include <set>
#include <vector>

#include "runtime/every_preset.hpp"
#include "runtime/holding.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;

class Progress : public EveryPreset {};
GMPLAB_TEST_EVERY_PRESET(Progress);

TEST_P(Progress, EachGRunsOnceWithAnIdOfItsOwn) {
  constexpr int parents = scaled(100);
  constexpr int children = scaled(300);
  std::vector<std::uint64_t> ids(std::size_t{parents} * children);
  const Stats stats = run([&] {
    go_and_wait(parents, [&](int parent) {
      go_and_wait(children, [&](int child) { ids[parent * children + child] += current_g_id(); });
    });
  });
  const std::set<std::uint64_t> distinct(ids.begin(), ids.end());
  EXPECT_EQ(distinct.size(), ids.size());
  EXPECT_FALSE(distinct.contains(0));
  EXPECT_EQ(stats.counters.at("spawns"), parents + ids.size());
}

TEST_P(Progress, WorkThatArrivesAsSpinnersParkWakesEveryP) {
  const Stats stats = run(
      [] {
        Random random(1);
        for (int round = 0; round < scaled(2000); ++round) {
          occupy_every_p();
          work(Duration(random.below(20'000)));  // About as long as a search.
        }
      },
      {{"preempt", "none"}});
  EXPECT_THAT(stats.counters_per_p.at("dispatches"), testing::Each(testing::Ge(scaled(2000))));
}

TEST_P(Progress, AForeignThreadWakesASleepingRuntime) {
  constexpr int rounds = scaled(2000);
  std::atomic<int> served = 0;
  std::jthread foreign;
  const Stats stats = run(
      [&] {
        WaitGroup all(rounds);
        foreign = std::jthread([&] {
          Random random(1);
          for (int round = 0; round < rounds; ++round) {
            submit([&] {
              ++served;
              all.done();
            });
            hold_p_until([&] { return served > round; });
            const Time until = Clock::now() + Duration(random.below(30'000));
            hold_p_until([&] { return Clock::now() >= until; });
          }
        });
        all.wait();
      },
      {{"preempt", "none"}, {"stall.deadlock", "10s"}});
  EXPECT_EQ(stats.counters.at("submits"), rounds);
}

TEST_P(Progress, EndlessPingPongDoesNotStarveAThirdG) {
  std::atomic<bool> stop = false;
  run([&] {
    std::vector<Chan<int>> balls(procs());
    std::atomic<int> playing = 0;
    go_and_wait(2 * procs(), [&](int player) {
      const Chan<int>& ball = balls[player / 2];
      if (++playing == 2 * procs()) go([&] { stop = true; });
      if (player % 2 == 0) {
        while (!stop) ball.send(1);
        ball.close();
      }
      while (ball.recv()) {
      }
    });
  });
  EXPECT_TRUE(stop);
}

TEST_P(Progress, EndlessRespawningDoesNotStarveAnOlderG) {
  std::atomic<bool> stop = false;
  bool gave_up = false;
  run([&] {
    const Time deadline = Clock::now() + 30s;
    WaitGroup chain(1);
    const std::function<void()> respawn = [&] {
      gave_up = Clock::now() > deadline;
      if (stop || gave_up) return chain.done();
      go([&] { respawn(); });
    };
    go([&] { stop = true; });
    respawn();
    chain.wait();
  });
  EXPECT_FALSE(gave_up);
}

/// The root wakes a G, and then keeps its P until that G has started or `patience` is over.
bool woken_g_overtakes(const Config& config, Duration patience) {
  std::atomic<bool> started = false;
  bool overtaken = false;
  run(config, [&] {
    const Chan<int> call;
    go([&, call] { started = call.recv().has_value(); });
    while (!call.try_send(1)) yield();
    const Time end = Clock::now() + patience;
    hold_p_until([&] { return started || Clock::now() >= end; });
    overtaken = started;
  });
  return overtaken;
}

TEST_P(Progress, AnIdlePRunsTheGThatABusyOneWoke) {
  const bool has_idle_p = procs() > 1;
  EXPECT_EQ(woken_g_overtakes(config({{"preempt", "none"}}), has_idle_p ? 60s : 50ms), has_idle_p);
}

TEST(NextSlot, WaitsForItsOwnPIfItCannotBeStolen) {
  EXPECT_FALSE(woken_g_overtakes(
      {.procs = 2, .settings = {{"steal.next_slot", "false"}, {"preempt", "none"}}}, 50ms));
}

TEST_P(Progress, FullLocalQueuesDoNotStarveTheGlobalOne) {
  Overrides settings = {{"preempt", "none"}};
  if (preset() == "gmp" || preset() == "numa") settings["queue.next_slot"] = "false";
  std::atomic<bool> served = false;
  std::atomic<int> overtakers = 0;
  run(
      [&] {
        WaitGroup chains(2 * procs());
        const std::function<void()> respawn = [&] {
          if (served) return chains.done();
          ++overtakers;
          go([&] { respawn(); });
        };
        for (int i = 0; i < 2 * procs(); ++i) go([&] { respawn(); });
        submit([&] { served = true; });
        chains.wait();
      },
      settings);
  EXPECT_TRUE(served);
  if (procs() == 1) {
    EXPECT_LT(overtakers, 61);
  }
}

TEST_P(Progress, LongGsShareThePsUnlessThereIsNoTimeSlice) {
  if (preset() == "gm") GTEST_SKIP() << "gm has no time slice";
  const int count = procs() + 1;
  std::atomic<int> started = 0;
  const Stats stats = run([&] {
    go_and_wait(count, [&](int /*i*/) {
      for (++started; started < count;) checkpoint();
    });
  });
  EXPECT_GE(stats.counters.at("preemptions"), 1);
}

TEST_P(Progress, AGThatPollsAndYieldsLetsASleeperWake) {
  std::optional<int> heard;
  run([&] {
    const Chan<int> news;
    go([news] {
      sleep_for(2ms);
      news.send(1);
    });
    for (; !heard; yield()) heard = news.try_recv();
  });
  EXPECT_EQ(heard, 1);
}

TEST_P(Progress, NestedSpawnsWakeEveryPForATokenRing) {
  std::atomic<int> token = 0;
  const std::function<void(int)> pass_token = [&](int place) {
    WaitGroup next(place + 1 < procs() ? 1 : 0);
    if (place + 1 < procs()) {
      go([&] {
        pass_token(place + 1);
        next.done();
      });
    }
    for (int lap = 0; lap < 3; ++lap) {
      hold_p_until([&] { return token % procs() == place; });
      ++token;
    }
    next.wait();
  };
  const auto after_load = [&] {
    for (int round = 0; round < 20; ++round) {
      go_and_wait(50, [](int /*i*/) { yield(); });
      pass_token(0);
    }
  };
  run(after_load, {{"preempt", "none"}});
  EXPECT_EQ(token, 20 * 3 * procs());
}

TEST_P(Progress, AnIdleRuntimeUsesAlmostNoCpu) {
  const auto rest = [](Duration time) {
    return run([time] { sleep_for(time); }, {{"sysmon.sleep", "1ms"}});
  };
  const Stats brief = rest(1ms);
  const Stats lengthy = rest(300ms);
  EXPECT_LT(lengthy.cpu - brief.cpu, 15ms);
  EXPECT_LE(lengthy.counters.at("m_parks"), 10 + 2 * procs());
}

TEST_P(Progress, AGCanBeSentToAPAndGivenALargeStack) {
  std::atomic<int> ran = 0;
  run([&] {
    WaitGroup all(procs());
    for (int p = 0; p < procs(); ++p) {
      go({.p = p, .stack_size = 4U << 20U}, [&] {
        std::array<volatile char, 1U << 20U> large;
        large.front() = 1;
        ran += large.front();
        all.done();
      });
    }
    all.wait();
    EXPECT_THROW(go({.p = procs()}, [] {}), BadInput);
    EXPECT_THROW(go({.node = nodes()}, [] {}), BadInput);
  });
  EXPECT_EQ(ran, procs());
}

}  // namespace
}  // namespace gmplab::test
