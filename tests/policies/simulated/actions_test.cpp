// What a policy can do in a tick and see through its view, tried with policies that the tests
// script.

#include <gmock/gmock.h>

#include <gmplab/policy.hpp>
#include <set>

#include "policies/simulated/ideal.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;
using policy::Actions;
using policy::Place;
using policy::View;

/// The threads of a simulated machine share one of the host's, so plain data will do.
struct Script {
  policy::TickPlan plan{.period = 10us};
  std::function<void(const View&, Actions&)> on_tick = [](const View&, Actions&) {};
} script;

class Scripted final : public policy::LocalQueues {
 public:
  using LocalQueues::LocalQueues;

  policy::TickPlan tick_plan() const override { return script.plan; }
  void on_tick(const View& view, Actions& actions) override { script.on_tick(view, actions); }
  bool measures_waits() const override { return true; }
  bool watches_running_gs() const override { return true; }
};

const policy::Register<Scripted> scripted("scripted", "");

class ScriptedSpin final : public policy::SpinPolicy {
 public:
  policy::TickPlan tick_plan() const override { return script.plan; }
  void on_tick(const View& view, Actions& actions) override { script.on_tick(view, actions); }
};

const policy::Register<ScriptedSpin> scripted_spin("scripted", "");

class Acting : public testing::Test {
 protected:
  void TearDown() override { script = {}; }

  static Config config(int procs, Overrides settings = {}) {
    settings.emplace("queue", "scripted");
    return ideal(procs, std::move(settings));
  }
  static Config on_xeon(int procs, Overrides settings = {}) {
    Config real = config(procs, std::move(settings));
    real.machine = "xeon-2s";
    return real;
  }

  /// Has the next tick do this. The G keeps its P meanwhile.
  static void in_a_tick(const std::function<void(const View&, Actions&)>& action) {
    bool is_done = false;
    script.on_tick = [&](const View& view, Actions& actions) {
      if (is_done) return;
      action(view, actions);
      is_done = true;
    };
    while (!is_done) charge(1us);
    script.on_tick = Script().on_tick;
  }

  /// The Ps on which a burst of Gs runs.
  static std::set<int> ps_in_use() {
    std::set<int> used;
    WaitGroup running;
    for (int i = 0; i < 4 * procs(); ++i) {
      running.add();
      go({.p = i % procs()}, [&] {
        work(100us);
        used.insert(current_p());
        running.done();
      });
    }
    running.wait();
    return used;
  }
};

TEST_F(Acting, SysmonTicksAtThePeriodAndPausesWhileAllIsIdle) {
  const auto ticks = [](const std::function<void()>& root) {
    return static_cast<double>(run(on_xeon(2), root).counters.at("hook_on_tick"));
  };
  script.plan = {.period = 20us};
  EXPECT_NEAR(ticks([] { work(10ms); }), 500, 25);
  EXPECT_LT(ticks([] { sleep_for(1s); }), 1000);
}

TEST_F(Acting, ADispatcherTicksBelowAMicrosecondAndItsCpuTimeCounts) {
  script.plan = {.period = 500ns, .on_dispatcher = true};
  const Stats busy = run(on_xeon(2), [] { work(5ms); });
  EXPECT_NEAR(busy.counters.at("hook_on_tick"), 10'000, 500);
  EXPECT_NEAR(busy.cpu / 1.0ms, 10, 0.5);
  EXPECT_NEAR(busy.counters.at("dispatcher_cpu_ns") / 1e6, 5, 0.3);
  EXPECT_EQ(busy.counters.at("dispatcher_ps"), 0);
  EXPECT_LT(run(on_xeon(2), [] { sleep_for(1s); }).cpu, 50ms);
}

TEST_F(Acting, WithNoCpuToSpareTheDispatcherTakesThatOfAPOrTheRunIsFlagged) {
  script.plan = {.period = 1us, .on_dispatcher = true};
  const Stats full = run(on_xeon(3, {{"cpus", "0-2"}}), [] {
    in_a_tick([](const View&, Actions& actions) { EXPECT_FALSE(actions.grant(2)); });
    EXPECT_THAT(ps_in_use(), testing::ElementsAre(0, 1));
  });
  EXPECT_EQ(full.counters.at("dispatcher_ps"), 1);
  EXPECT_THAT(full.flags, testing::IsEmpty());
  const Stats alone = run(on_xeon(1, {{"cpus", "0"}}), [] { work(1ms); });
  EXPECT_THAT(alone.flags, testing::Contains("no_dispatcher"));
  EXPECT_GT(alone.counters.at("hook_on_tick"), 0);
}

TEST_F(Acting, AParkedPRunsNothingUntilItIsGrantedAndTheWorldNeverStops) {
  const Stats stats = run(config(4), [] {
    in_a_tick([](const View& view, Actions& actions) {
      for (const int p : {0, 1, 3}) EXPECT_TRUE(actions.park(p));
      EXPECT_FALSE(actions.park(3));
      EXPECT_FALSE(actions.park(2));
      EXPECT_EQ(view.parked_ps(), 3);
    });
    EXPECT_THAT(ps_in_use(), testing::ElementsAre(2));
    in_a_tick([](const View&, Actions& actions) {
      EXPECT_TRUE(actions.grant(3));
      EXPECT_FALSE(actions.grant(2));
    });
    EXPECT_THAT(ps_in_use(), testing::ElementsAre(2, 3));
  });
  EXPECT_EQ(stats.counters.at("world_stops"), 0);
}

TEST_F(Acting, EveryQueuePlacesAGThatTheTimerOfAParkedPStarts) {
  for (const char* queue : {"local", "fair-lifo", "lifo", "child-first", "split", "self-tuning"}) {
    run(ideal(2, {{"queue", queue}, {"spin", "scripted"}}), [] {
      WaitGroup fired(1);
      const Timer timer(1ms, [&] { fired.done(); });
      const int p = current_p();
      in_a_tick([&](const View& /*view*/, Actions& actions) { EXPECT_TRUE(actions.park(p)); });
      fired.wait();
    });
  }
}

TEST_F(Acting, TheTimersOfAParkedPFireOnTimeWhileTheOthersAreBusy) {
  script.plan = {.period = 300us};
  run(config(2, {{"preempt", "deadline"}, {"preempt.slice", "10us"}}), [] {
    const Time due = Clock::now() + 1ms;
    Time fired = never;
    const Timer timer(1ms, [&] { fired = Clock::now(); });
    in_a_tick([own = current_p()](const View&, Actions& actions) { actions.park(own); });
    work(5ms);
    EXPECT_LT(fired - due, 20us);
  });
}

TEST_F(Acting, ChangingTheNumberOfPsPutsThemAllBackInService) {
  run(config(3), [] {
    in_a_tick([](const View&, Actions& actions) { actions.park(0), actions.park(1); });
    set_procs(2);
    EXPECT_THAT(ps_in_use(), testing::ElementsAre(0, 1));
  });
}

TEST_F(Acting, MovedGsRunWhereTheyWerePutAndThoseLeftOverAreNotLost) {
  const Stats stats = run(config(2, {{"steal", "none"}, {"queue.next_slot", "false"}}), [] {
    const int own = current_p();
    int moved = 0;
    WaitGroup running;
    for (int i = 0; i < 6; ++i) running.go([&] { moved += current_p() != own ? 1 : 0; });
    in_a_tick([&](const View&, Actions& actions) {
      EXPECT_EQ(actions.move(own, Place::inbox(1 - own), 4), 4);
    });
    work(1ms);
    EXPECT_EQ(moved, 4);
    in_a_tick([&](const View&, Actions& actions) { EXPECT_NE(actions.take_from_p(own), nullptr); });
    running.wait();
  });
  EXPECT_EQ(stats.counters.at("moved_gs"), 4);
}

TEST_F(Acting, PuttingAGTwiceEndsTheProcess) {
  const auto root = [] {
    for (int i = 0; i < 2; ++i) go([] {});
    in_a_tick([](const View&, Actions& actions) {
      policy::G* g = actions.take_from_p(0);
      for (int i = 0; i < 2; ++i) actions.put(*g, Place::shared());
    });
  };
  EXPECT_DEATH(run(config(1), root), "the queue policy 'scripted' put a G .* twice");
}

TEST_F(Acting, AViewShowsTheRunningGAndTheOldestWait) {
  run(config(1), [] {
    go_joinable({.priority = 7, .group = 3}, [] {
      const Time began = Clock::now();
      go([] {});
      work(300us);
      submit([] {});
      go([] {});
      work(100us);
      in_a_tick([&, id = current_g_id()](const View& view, Actions&) {
        const policy::RunningG g = view.running(0).value();
        EXPECT_EQ(std::tuple(g.id, g.priority, g.group), std::tuple(id, 7, 3));
        EXPECT_NEAR((began - g.since) / 1.0us, 0, 0.1);
        EXPECT_NEAR(view.oldest_wait(0) / 1.0us, 405, 6);
        EXPECT_NEAR(view.oldest_wait_shared(0) / 1.0us, 105, 6);
      });
    }).join();
  });
}

TEST_F(Acting, AGThatIsAskedToStopLetsTheNextRun) {
  run(config(1), [] {
    bool other_ran = false;
    go([&] { other_ran = true; });
    in_a_tick([](const View& view, Actions& actions) {
      actions.stop_g(0);
      EXPECT_EQ(view.running(0).value().turn, policy::RunningG::Turn::asked_to_stop);
    });
    EXPECT_FALSE(other_ran);
    checkpoint();
    EXPECT_TRUE(other_ran);
  });
}

std::vector<std::pair<int, int>> groups_and_weights;

struct SeesGroups final : policy::SpinPolicy {
  void on_exit(const View& /*view*/, policy::G& g) override {
    groups_and_weights.emplace_back(g.group, g.weight);
  }
};

const policy::Register<SeesGroups> sees_groups("sees-groups", "notes each G that ends");

TEST(Groups, AreInheritedWithTheirWeights) {
  run(ideal(1, {{"spin", "sees-groups"}}), [] {
    go_joinable({.group = 2, .weight = 5}, [] {
      go([] {});
      submit([] {});
      go({.weight = 9}, [] { go({.group = 0}, [] {}); });
      const Timer timer(1us, [] {});
      sleep_for(5ms);
    }).join();
    yield();
    EXPECT_THROW(go({.group = max_groups}, [] {}), BadInput);
    EXPECT_THROW(go({.weight = 0}, [] {}), BadInput);
  });
  using Pair = std::pair<int, int>;
  EXPECT_THAT(groups_and_weights,
              testing::UnorderedElementsAre(Pair(2, 5), Pair(2, 5), Pair(2, 5), Pair(2, 5),
                                            Pair(2, 9), Pair(0, 9), Pair(0, 1)));
}

/// Gives one G each `gap`.
class Paced final : public policy::ThrottledQueue {
 public:
  static constexpr Duration gap = 2s;

  void push(policy::G& g) override { gs_.push(g); }
  policy::G& pop() override {
    opens_ = Clock::now() + gap;
    return gs_.pop();
  }
  Time closed_until() override { return opens_; }

 private:
  policy::Fifo gs_;
  Time opens_;
};

template <bool SharesLock>
struct Pacing final : policy::OneQueue {
  policy::Layout layout() const override { return {.lock_covers_idle_lists = SharesLock}; }
  std::unique_ptr<policy::SharedQueue> make_shared(int /*queue*/) override {
    return std::make_unique<Paced>();
  }
};

const policy::Register<Pacing<false>> pacing("pacing", "");
const policy::Register<Pacing<true>> pacing_badly("pacing-badly", "");

TEST(Throttling, HoldsGsBackWithNoSpinningAndIsNoDeadlock) {
  std::vector<Time> starts;
  const Stats stats = run(ideal(2, {{"queue", "pacing"}}), [&] {
    WaitGroup running;
    for (int i = 0; i < 3; ++i) running.go([&] { starts.push_back(Clock::now()); });
    running.wait();
  });
  ASSERT_EQ(starts.size(), 3);
  for (const int i : {1, 2})
    EXPECT_NEAR((starts[i] - starts[i - 1]) / 1.0ms, Paced::gap / 1.0ms, 0.1);
  EXPECT_LT(stats.cpu, 1ms);
  EXPECT_THROW(run(ideal(2, {{"queue", "pacing-badly"}}), [] {}), BadInput);
}

struct WakesTheHighest final : policy::SpinPolicy {
  bool chooses_idle_p() const override { return true; }
  int choose_idle_p(const View& /*view*/, std::span<const int> ps) override {
    return std::ranges::max(ps);
  }
};

const policy::Register<WakesTheHighest> wakes_the_highest("wakes-the-highest", "");

TEST(Waking, APolicyChoosesTheIdleP) {
  run(ideal(6, {{"spin", "wakes-the-highest"}}), [] { EXPECT_EQ(current_p(), 5); });
}

TEST(Waking, WorkFromOutsideIsAChoiceWhileAPIsAwake) {
  constexpr int count = 100;
  const auto submit_beside_a_busy_p = [](const char* wake) {
    return run(ideal(4, {{"spin.wake", wake}}),
               [] {
                 WaitGroup served(count);
                 const OutsideThread client([&](const OutsideThread& /*self*/) {
                   for (int i = 0; i < count; ++i, platform::sleep(20us))
                     submit([&] { served.done(); });
                 });
                 work(9ms);
                 served.wait();
               })
        .counters;
  };
  const auto never = submit_beside_a_busy_p("never");
  EXPECT_GE(never.at("hook_spin_wake"), count);
  EXPECT_LE(never.at("wakes"), 2);
  EXPECT_GE(submit_beside_a_busy_p("chained").at("wakes"), count);
}

}  // namespace
}  // namespace gmplab::test
