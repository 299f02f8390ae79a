// Whom each steal policy robs, and where that wins and loses.

#include <gmock/gmock.h>

#include <gmplab/policy/registry.hpp>

#include "policies/simulated/ideal.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;
using testing::Each;
using testing::ElementsAre;

/// P 0 makes `steals` steals of one G, while every other P is busy and has `queued(p)` Gs.
struct Raid {
  Raid(Config config, const std::function<int(int p)>& queued, int steals) {
    config.settings.insert({{"steal.amount", "one"},
                            {"queue.next_slot", "false"},
                            {"queue.ring", "1024"},
                            {"preempt", "none"}});
    const Stats stats = run(config, [&] {
      WaitGroup enough(1);
      const Time all_busy = Clock::now() + 5ms;
      const auto hoard = [&] {
        work(all_busy - Clock::now());
        for (int i = 0, p = current_p(); i < queued(p); ++i) {
          go([&, p] {
            victims.push_back(p);
            if (std::ssize(victims) == steals) enough.done();
          });
        }
        work(10s);
      };
      for (int p = 1; p < procs(); ++p) go(hoard);
      work(20ms);
      ASSERT_EQ(current_p(), 0);
      enough.wait();
    });
    attempts = stats.counters_per_p.at("steal_attempts").front();
    counters = stats.counters;
  }

  /// The share of the steals that went to Ps `first` to `last`.
  double share(int first, int last) const {
    const auto within = [&](int p) { return p >= first && p <= last; };
    return static_cast<double>(std::ranges::count_if(victims, within)) / victims.size();
  }

  std::vector<int> victims;
  std::uint64_t attempts;
  std::map<std::string, std::uint64_t> counters;
};

auto all_have(int count) {
  return [count](int /*p*/) { return count; };
}

auto only(int victim, int count) {
  return [=](int p) { return p == victim ? count : 0; };
}

/// From P 0, P 1 shares the cache, Ps 2 and 3 the node, and Ps 4 to 7 are remote.
Config on_two_nodes(Overrides settings) {
  settings["placement"] = "compact";
  return {.procs = 8, .settings = std::move(settings), .machine = "node:2 l3:2 core:2 pu:1"};
}

TEST(EverySteal, FindsALoneGInOnePass) {
  for (const policy::Entry& entry : policy::policies()) {
    if (entry.kind != policy::Kind::steal || entry.name == "none") continue;
    for (int victim = 1; victim < 6; ++victim) {
      const Raid raid(ideal(6, {{"steal", entry.name}, {"steal.passes", "1"}}), only(victim, 1), 1);
      EXPECT_THAT(raid.victims, ElementsAre(victim)) << entry.name;
      EXPECT_LE(raid.attempts, 5) << entry.name;
    }
  }
}

TEST(RoundRobin, RobsEachVictimInTurn) {
  const Raid raid(ideal(4, {{"steal", "round-robin"}}), all_have(5), 7);
  EXPECT_THAT(raid.victims, ElementsAre(1, 2, 3, 1, 2, 3, 1));
}

TEST(LastVictim, EmptiesOneVictimWhileTheOthersWait) {
  const std::vector<int> victims =
      Raid(ideal(4, {{"steal", "last-victim"}}), all_have(5), 15).victims;
  ASSERT_EQ(victims.size(), 15);
  for (int i = 0; i < 15; ++i) EXPECT_EQ(victims[i], victims[i / 5 * 5]) << i;
}

TEST(OneProducer, CostsOneAttemptAStealOrHalfThePsOrAll) {
  const auto attempts = [](const char* steal) {
    return Raid(ideal(16, {{"steal", steal}}), only(15, 200), 200).attempts / 200.0;
  };
  EXPECT_NEAR(attempts("last-victim"), 1, 0.1);
  EXPECT_NEAR(attempts("random"), 8, 1);
  EXPECT_EQ(attempts("round-robin"), 15);
}

TEST(LongestOfK, RobsTheLongestOfThoseThatItLooksAt) {
  const auto raid = [](const char* k) {
    return Raid(
        ideal(8, {{"steal", "longest-of-k"}, {"steal.k", k}}), [](int p) { return 100 * p; }, 90);
  };
  EXPECT_THAT(raid("7").victims, Each(7));
  EXPECT_EQ(raid("2").share(1, 1), 0);
  EXPECT_GT(raid("2").share(2, 6), 0.5);
  EXPECT_GT(raid("1").share(1, 1), 0);
  EXPECT_GE(raid("7").counters.at("steal.looks"), 7 * 90);
}

TEST(DistanceWeighted, RobsInProportionToTheWeights) {
  const Raid raid(on_two_nodes({{"steal", "distance-weighted"}, {"steal.falloff", "4"}}),
                  all_have(1000), 1000);
  EXPECT_NEAR(raid.share(1, 1), 4 / 7.0, 0.05);
  EXPECT_NEAR(raid.share(2, 3), 2 / 7.0, 0.05);
  EXPECT_NEAR(raid.share(4, 7), 1 / 7.0, 0.05);
}

TEST(Nearest, EmptiesEachTierBeforeTheNext) {
  const Raid raid(on_two_nodes({{"steal", "nearest"}}), all_have(1), 7);
  const auto on_node = testing::AnyOf(2, 3);
  const auto remote = testing::Ge(4);
  EXPECT_THAT(raid.victims, ElementsAre(1, on_node, on_node, remote, remote, remote, remote));
}

TEST(DistanceWeighted, TakesLongerThanRandomToFindRemoteWork) {
  const auto attempts = [](const char* steal) {
    return Raid(on_two_nodes({{"steal", steal}}), only(7, 500), 500).attempts;
  };
  EXPECT_GT(attempts("distance-weighted"), 1.15 * attempts("random"));
}

TEST(Thrifty, NapsBesideTinyGsAndStillFiresATimerOnTime) {
  Duration latest{0};
  // With Linux's slack, each of a thief's sleeps would add 50 us, under any steal policy.
  const Config config{.policy = "fast",
                      .procs = 2,
                      .settings = {{"machine.timer_slack", "0ns"}},
                      .machine = "xeon-2s"};
  const Stats stats = run(config, [&] {
    const Chan<int> ball;
    // They outlive the root, so each has its own handle.
    go([ball] {
      while (ball.recv()) continue;
    });
    go([ball] {
      while (true) ball.send(1);
    });
    for (int i = 0; i < 10; ++i) {
      const Time due = Clock::now() + 1700us;
      sleep_until(due);
      latest = std::max(latest, Clock::now() - due);
    }
  });
  EXPECT_GT(stats.counters.at("solos"), 10U);
  EXPECT_LT(latest, 100us);
}

}  // namespace
}  // namespace gmplab::test
