#include <gtest/gtest.h>

#include <atomic>
#include <gmplab/gmplab.hpp>
#include <gmplab/platform/thread.hpp>
#include <mutex>

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;

Config on_xeon(int procs, Overrides settings = {}) {
  settings["verify"] = "true";
  return {.procs = procs, .settings = std::move(settings), .machine = "xeon-2s"};
}

/// How long a G that has slept for 1 ms then waits behind `body`, on one P.
Duration wait_behind(const std::function<void(const std::atomic<bool>& stop)>& body,
                     Overrides settings = {}) {
  Duration late{0};
  run(on_xeon(1, std::move(settings)), [&] {
    std::atomic<bool> stop = false;
    auto other = go_joinable([&] { body(stop); });
    const Time due = Clock::now() + 1ms;
    sleep_until(due);
    late = Clock::now() - due;
    stop = true;
    other.join();
  });
  return late;
}

TEST(ForcedStop, ComesAfterOneOrTwoSlices) {
  const auto loop = [](const std::atomic<bool>& stop) {
    while (!stop) continue;
  };
  const auto compute = [](const auto& /*stop*/) { charge(100ms); };
  const auto sleep = [](const auto& /*stop*/) { block_thread(100ms); };
  for (const Duration late : {wait_behind(loop), wait_behind(compute), wait_behind(sleep)}) {
    EXPECT_GT(late, 9ms);
    EXPECT_LT(late, 22ms);
  }
  EXPECT_GT(wait_behind(compute, {{"preempt.force", "false"}}), 98ms);
}

TEST(ForcedStop, NoMoreThreadsComputeThanThereArePs) {
  // The machine has CPUs for them all, so Gs that were not held would end sooner.
  const Stats stats = run(on_xeon(2), [] {
    WaitGroup running;
    for (int i = 0; i < 8; ++i) running.go([] { charge(100ms); });
    running.wait();
  });
  EXPECT_GT(stats.counters.at("forced_stops"), 20);
  EXPECT_LT(stats.cpu / 1.0ms, 2.02 * (stats.wall / 1.0ms));
  EXPECT_NEAR(stats.cpu / 1.0ms, 800, 16);
  EXPECT_NEAR(stats.time_split.at("running") / 1.0ms, 800, 16);
}

TEST(ForcedStop, AGThatWakesFromItsSleepAndComputesIsHeld) {
  const Stats stats = run(on_xeon(1), [] {
    auto other = go_joinable([] {
      block_thread(50ms);
      charge(200ms);
    });
    yield();
    work(200ms);
    other.join();
  });
  EXPECT_EQ(stats.counters.at("forced_handoffs"), 1);
  EXPECT_EQ(stats.counters.at("late_holds"), 1);
  EXPECT_GT(stats.wall, 400ms);
}

TEST(ForcedStop, GsThatWantAHeldGsMutexLoseTheirPsToo) {
  std::mutex mutex;
  const Stats stats = run(on_xeon(1), [&] {
    WaitGroup running;
    for (int i = 0; i < 3; ++i) {
      running.go([&] {
        const std::lock_guard held(mutex);
        charge(50ms);
      });
    }
    running.wait();
  });
  EXPECT_GE(stats.counters.at("forced_handoffs"), 2);
}

TEST(LockedThread, GetsOnUnderSlicesThatAreShorterThanAWakeUp) {
  for (const char* preempt : {"deadline", "interrupt"}) {
    const Overrides settings = {
        {"preempt", preempt}, {"preempt.slice", "2us"}, {"machine.budget.events", "20000000"}};
    const Stats stats = run(on_xeon(1, settings), [] {
      WaitGroup running;
      for (int i = 0; i < 2; ++i) {
        running.go([] {
          lock_os_thread();
          work(200us);
        });
      }
      running.wait();
    });
    EXPECT_LT(stats.counters.at("preemptions"), 400) << preempt;
  }
}

TEST(ForcedStop, AHeldGIsLetGoIfTheGThatWaitsForItCannotLoseItsP) {
  std::mutex mutex;
  std::atomic<bool> is_inside = false;
  const auto in_a_call = [&] { blocking([&] { const std::lock_guard held(mutex); }); };
  const auto by_spinning = [&] {
    while (is_inside) charge(10us);
  };
  for (const std::function<void()>& wait : {std::function<void()>(in_a_call), {by_spinning}}) {
    const Stats stats = run(on_xeon(1, {{"handoff.max_threads", "2"}}), [&] {
      auto holder = go_joinable([&] {
        const std::lock_guard held(mutex);
        is_inside = true;
        charge(50ms);
        is_inside = false;
      });
      yield();
      wait();
      holder.join();
    });
    EXPECT_EQ(stats.counters.at("lifted_holds"), 1);
  }
}

TEST(ForcedStop, AHeldGStaysHeldWhileAnotherSleepsBrieflyInTheRuntime) {
  const Stats stats = run(on_xeon(1, {{"preempt.slice", "200us"}}), [] {
    auto holder = go_joinable([] { charge(100ms); });
    yield();
    {
      const detail::RuntimeCall call;
      platform::sleep(30ms);  // As it does in a page fault that has to wait for the disk.
    }
    holder.join();
  });
  EXPECT_GT(stats.counters.at("forced_stops"), 0);
  EXPECT_EQ(stats.counters.at("lifted_holds"), 0);
  EXPECT_GT(stats.wall, 130ms);
}

TEST(LockedThread, IsNotStarvedAfterAStopOfTheWorld) {
  Config config = on_xeon(2, {{"queue", "priority"}, {"machine.budget.events", "20000000"}});
  config.most_procs = 3;
  const Stats stats = run(config, [] {
    std::atomic<bool> is_done = false;
    WaitGroup running;
    running.go([&] {
      lock_os_thread();
      work(1ms);
      is_done = true;
    });
    work(100us);
    for (int i = 0; i < 8; ++i) {
      running.go([&] {
        for (; !is_done; yield()) work(50us);
      });
    }
    set_procs(3);
    running.wait();
  });
  EXPECT_EQ(stats.counters.at("halts"), 1);
  EXPECT_LT(stats.wall, 5ms);
}

TEST(ForcedStop, LeavesAThreadForEachP) {
  const auto compute = [](const auto& /*stop*/) { charge(100ms); };
  EXPECT_GT(wait_behind(compute, {{"handoff.max_threads", "1"}}), 98ms);
  EXPECT_LT(wait_behind(compute, {{"handoff.max_threads", "2"}}), 22ms);
}

}  // namespace
}  // namespace gmplab::test
