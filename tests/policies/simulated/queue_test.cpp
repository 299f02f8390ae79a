// The order in which each queue policy runs Gs, and where that wins and loses.

#include <gmock/gmock.h>

#include <gmplab/policy/registry.hpp>

#include "policies/simulated/ideal.hpp"
#include "runtime/holding.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

/// The order in which one P runs Gs that are spawned with these options.
std::vector<int> order_under(const char* queue, const std::vector<GoOptions>& options) {
  std::vector<int> order;
  run(ideal(1, {{"queue", queue}}), [&] {
    WaitGroup finished(std::ssize(options));
    for (int i = 0; i < std::ssize(options); ++i) {
      go(options[i], [&, i] {
        order.push_back(i);
        finished.done();
      });
    }
    finished.wait();
  });
  return order;
}

/// Whether a G that was queued first runs within 100 ms of what `disturb` starts.
bool survives(const Config& config, const std::function<void()>& disturb) {
  bool ran = false;
  run(config, [&] {
    go([&] { ran = true; });
    disturb();
    sleep_for(100ms);
  });
  return ran;
}

void keep_respawning() {
  go([] {
    work(100us);
    keep_respawning();
  });
}

void keep_yielding() {
  go([] {
    while (true) {
      work(100us);
      yield();
    }
  });
}

void play_ping_pong() {
  const Chan<int> ball;
  go([ball] {
    while (true) ball.send(0);
  });
  go([ball] {
    while (ball.recv()) work(100us);
  });
}

TEST(Lifo, RunsTheNewestFirstAndNeverOverflows) {
  const std::vector<int> order = order_under("lifo", std::vector<GoOptions>(1000));
  ASSERT_EQ(order.size(), 1000);
  EXPECT_TRUE(std::is_sorted(order.rbegin(), order.rend()));
}

/// The most calls that are under way at once in a binary tree.
int most_alive(const char* preset, int procs, int depth) {
  int alive = 0;
  int most = 0;
  const std::function<void(int)> descend = [&](int levels) {
    most = std::max(most, ++alive);
    levels == 0 ? work(1us) : go_and_wait(2, [&](int /*i*/) { descend(levels - 1); });
    --alive;
  };
  run(ideal(procs, {}, preset), [&] { descend(depth); });
  return most;
}

TEST(Lifo, KeepsNoMoreGsAliveThanTheTreeIsDeepForEachP) {
  EXPECT_EQ(most_alive("forkjoin", 1, 12), 13);
  EXPECT_LE(most_alive("forkjoin", 4, 12), 4 * 13);
  EXPECT_GT(most_alive("gmp", 4, 12), 10 * 4 * 13);
}

TEST(Lifo, StarvesAGBehindNewerOnes) {
  EXPECT_FALSE(survives(ideal(1, {}, "forkjoin"), keep_respawning));
  EXPECT_TRUE(survives(ideal(1), keep_respawning));
}

TEST(FairLifo, KeepsFewGsAliveThoughTheTreeGrowsSixteenfold) {
  for (const int procs : {1, 4}) {
    EXPECT_LE(most_alive("fast", procs, 12), procs * 12 * 12);
    EXPECT_LE(most_alive("fast", procs, 16), procs * 16 * 16);
  }
}

TEST(FairLifo, HasAGThatKeepsSpawningStepBack) {
  const auto most_queued = [](const char* burst) {
    int most = 0;
    run(ideal(1, {{"queue.burst", burst}}, "fast"), [&] {
      for (int i = 0; i < 10'000; ++i) {
        go([] {});
        most = std::max(most, backlog(0));
      }
    });
    return most;
  };
  EXPECT_LT(most_queued("256"), 3 * 256);
  EXPECT_GT(most_queued("1000000"), 10'000);
}

TEST(EveryQueue, ChargesTheStartOfAGThatTakesOverAStack) {
  const Stats stats = run(ideal(1, {{"machine.runtime.start", "1ms"}}), [] {
    WaitGroup all;
    for (int i = 0; i < 10; ++i) all.go([] {});
    all.wait();
  });
  EXPECT_GE(stats.wall, 10ms);
  EXPECT_LT(stats.wall, 11ms);
}

TEST(FairLifo, WakesAParentOnceForAllItsLeaves) {
  const auto parks = [](const char* siblings) {
    const auto collect = [] {
      const Chan<int> results(10);
      for (int i = 0; i < 10; ++i) go([&] { results.send(1); });
      for (int i = 0; i < 10; ++i) results.recv();
    };
    return run(ideal(1, {{"queue.siblings", siblings}}, "fast"), collect).counters.at("parks");
  };
  EXPECT_EQ(parks("16"), 1U);
  EXPECT_EQ(parks("0"), 10U);
}

TEST(FairLifo, RunsAWokenGAsSoonAsASiblingOfItsWakerForks) {
  int forks = 0;
  const std::function<void()> keep_forking = [&] {
    ++forks;
    go(keep_forking);
  };
  run(ideal(1, {}, "fast"), [&] {
    const Chan<int> signal(1);
    for (int i = 0; i < 10; ++i) go(keep_forking);
    go([&] { signal.send(1); });
    signal.recv();
    EXPECT_EQ(forks, 1);
  });
}

TEST(FairLifo, StartsEveryChildOfATreesRootEarly) {
  constexpr int leaves = 100'000;
  int done = 0;
  int done_before_last_child = 0;
  const std::function<void(int)> grow = [&](int size) {
    if (size == leaves / 10) done_before_last_child = done;
    if (size == 1) return void(++done);
    WaitGroup children;
    for (int i = 0; i < 10; ++i) children.go([&, size] { grow(size / 10); });
    children.wait();
  };
  run(ideal(1, {}, "fast"), [&] { grow(leaves); });
  EXPECT_LT(done_before_last_child, leaves / 3);
}

TEST(FairLifo, RunsAGBehindNewerOnesAndBehindOlderOnesThatKeepForking) {
  EXPECT_TRUE(survives(ideal(1, {}, "fast"), keep_respawning));

  const std::function<void()> keep_forking = [&] {
    work(1us);
    go(keep_forking);
    go([] {});
  };
  bool ran = false;
  run(ideal(1, {}, "fast"), [&] {
    for (int i = 0; i < 20; ++i) go(keep_forking);
    sleep_for(20ms);
    go([&] { ran = true; });
    go(keep_forking);
    sleep_for(20ms);
  });
  EXPECT_TRUE(ran);
}

TEST(EveryQueue, RunsAGBehindOneThatYieldsOrTwoThatWakeEachOther) {
  for (const policy::Entry& entry : policy::policies()) {
    // Those that other tests register have no description.
    if (entry.kind != policy::Kind::queue || entry.description.empty()) continue;
    const Config config = ideal(1, {{"queue", entry.name}});
    EXPECT_TRUE(survives(config, keep_yielding)) << entry.name;
    EXPECT_TRUE(survives(config, play_ping_pong)) << entry.name;
    EXPECT_TRUE(survives(config, [] {
      keep_yielding();
      play_ping_pong();
    })) << entry.name;
  }
}

TEST(Priority, RunsTheHighestFirstAndEqualsInTurn) {
  constexpr int least = std::numeric_limits<int>::min();
  EXPECT_THAT(
      order_under("priority", {{.priority = least}, {}, {.priority = 7}, {}, {.priority = 7}}),
      ElementsAre(2, 4, 1, 3, 0));
}

TEST(Priority, StarvesAGBehindUrgentOnes) {
  const auto wait_behind = [](int priority) {
    Duration wait = forever;
    run(ideal(1, {{"queue", "priority"}}), [&] {
      const Time start = Clock::now();
      go({.priority = priority}, [start] {
        for (; Clock::now() < start + 100ms; yield()) work(100us);
      });
      yield();
      wait = Clock::now() - start;
    });
    return wait;
  };
  EXPECT_LT(wait_behind(0), 101us);
  EXPECT_GE(wait_behind(1), 100ms);
}

TEST(EarliestDeadline, RunsTheEarliestFirstAndThoseWithoutOneLast) {
  const auto by = [](Duration time) { return GoOptions{.deadline = Time(time)}; };
  EXPECT_THAT(order_under("earliest-deadline", {{}, by(3s), by(1s), {}, by(2s), by(1s)}),
              ElementsAre(2, 5, 4, 1, 0, 3));
}

/// Spawns a job of 1 ms for each deadline, all at once.
int missed_under(const char* queue, const std::vector<Duration>& deadlines) {
  int missed = 0;
  run(ideal(1, {{"queue", queue}}), [&] {
    WaitGroup finished(std::ssize(deadlines));
    const Time start = Clock::now() + 10us;
    for (const Duration deadline : deadlines) {
      go({.deadline = start + deadline}, [&, deadline] {
        work(1ms);
        missed += Clock::now() > start + deadline ? 1 : 0;
        finished.done();
      });
    }
    finished.wait();
  });
  return missed;
}

TEST(EarliestDeadline, MeetsEveryDeadlineThatCanBeMetAndNoneInOverload) {
  const std::vector<Duration> feasible = {4ms, 3ms, 2ms, 1ms};
  EXPECT_EQ(missed_under("earliest-deadline", feasible), 0);
  EXPECT_EQ(missed_under("global", feasible), 2);
  const std::vector<Duration> one_hopeless = {1ms, 2ms, 3ms, 0ms};
  EXPECT_EQ(missed_under("earliest-deadline", one_hopeless), 4);
  EXPECT_EQ(missed_under("global", one_hopeless), 1);
}

TEST(TwoChoices, EvensOutTheQueues) {
  const auto spread = [](const char* choices) {
    std::vector<int> backlogs;
    run(ideal(16, {{"queue", "two-choices"}, {"queue.choices", choices}}, "partitioned"), [&] {
      for (int i = 0; i < 1600; ++i) go([] { work(1s); });
      work(1ms);
      for (int p = 0; p < procs(); ++p) backlogs.push_back(backlog(p));
    });
    return std::ranges::max(backlogs) - std::ranges::min(backlogs);
  };
  EXPECT_LE(spread("2"), 8);
  EXPECT_GE(spread("1"), 20);
}

TEST(InboxQueues, ServeAStealThatOverflowedWhileThePsAreBusy) {
  for (const char* queue : {"partitioned", "two-choices"}) {
    int started = 0;
    const Stats stats =
        run(ideal(2, {{"queue", queue}, {"steal.amount", "all"}, {"preempt", "none"}}), [&] {
          go({.p = 1}, [] { work(1ms); });
          work(500us);
          for (int i = 0; i < 300; ++i) {
            go({.p = 0}, [&] {
              for (++started; true; yield()) work(1us);
            });
          }
          work(20ms);
        });
    EXPECT_GT(stats.counters.at("overflows"), 0) << queue;
    EXPECT_EQ(started, 300) << queue;
  }
}

/// How many Gs of a P's own queue run for each that it takes from a full global one, once settled.
int settled_interval(const char* queue, Duration slice, Duration idle_between = 0s) {
  std::vector<int> turns;
  run(ideal(1, {{"queue", queue}, {"queue.keep_yielded", "true"}}), [&] {
    for (int round = 0; round < 20 && idle_between > 0s; ++round) {
      sleep_for(idle_between);
      go_and_wait(10, [&](int /*i*/) { work(slice); });
    }
    int slices = 0;
    for (int i = 0; i < 10; ++i) {
      submit([&] {
        turns.push_back(slices++);
        work(slice);
      });
    }
    for (; turns.size() < (idle_between > 0s ? 2 : 10); yield()) {
      ++slices;
      work(slice);
    }
  });
  return turns.back() - turns[turns.size() - 2];
}

TEST(SelfTuning, FitsTheIntervalToTheSlices) {
  EXPECT_EQ(settled_interval("self-tuning", 1ms), 2);
  EXPECT_NEAR(settled_interval("self-tuning", 10us), 20, 1);
  EXPECT_EQ(settled_interval("self-tuning", 100ns), 127);
  EXPECT_EQ(settled_interval("local", 1ms), 61);
}

TEST(SelfTuning, DoesNotTakeIdleTimeForASlice) {
  EXPECT_NEAR(settled_interval("self-tuning", 10us, 5ms), 20, 4);
}

TEST(TokioLike, LeavesAWokenGToItsBusyPWhileAnotherIsIdle) {
  const auto delay_under = [](const char* preset) {
    Duration delay = forever;
    run(ideal(2, {{"preempt", "none"}}, preset), [&] {
      go([&, spawned = Clock::now()] { delay = Clock::now() - spawned; });
      work(5ms);
      sleep_for(1ms);
    });
    return delay;
  };
  EXPECT_GE(delay_under("tokio-like"), 5ms);
  EXPECT_LT(delay_under("gmp"), 10us);
}

}  // namespace
}  // namespace gmplab::test
