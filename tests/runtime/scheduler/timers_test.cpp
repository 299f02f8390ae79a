#include <gmock/gmock.h>

#include <map>

#include "runtime/every_preset.hpp"
#include "runtime/holding.hpp"
#include "scheduler/state/timer_heap.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;

class Timers : public EveryPreset {};
GMPLAB_TEST_EVERY_PRESET(Timers);

TEST(TimerHeap, AgreesWithASortedList) {
  Random random(1);
  core::TimerHeap heap;
  std::vector<detail::TimerNode> nodes(300);
  std::multimap<Time, detail::TimerNode*> model;
  for (int step = 0; step < 20'000; ++step) {
    detail::TimerNode& node =
        step % 5 == 4 && !heap.empty() ? heap.top() : nodes[random.below(300)];
    if (node.position == detail::TimerNode::unarmed) {
      const Time when{Duration(random.below(100))};
      heap.insert(node, when);
      model.emplace(when, &node);
    } else {
      heap.erase(node);
      std::erase_if(model, [&](const auto& entry) { return entry.second == &node; });
    }
    ASSERT_EQ(heap.earliest(), model.empty() ? never : model.begin()->first);
    ASSERT_TRUE(model.empty() || &heap.top() == model.begin()->second);
  }
}

TEST(TimerHeap, GivesItsMemoryBack) {
  core::TimerHeap heap;
  std::vector<detail::TimerNode> nodes(100'000);
  for (detail::TimerNode& node : nodes) heap.insert(node, Time(1s));
  for (detail::TimerNode& node : nodes) heap.erase(node);
  EXPECT_LE(heap.capacity(), 1024);
}

TEST_P(Timers, NoSleepEndsEarly) {
  const Stats stats = run([] {
    go_and_wait(scaled(500), [](int i) {
      const Time deadline = Clock::now() + i * 20us;
      sleep_until(deadline);
      EXPECT_GE(Clock::now(), deadline);
    });
  });
  EXPECT_EQ(stats.counters.at("timers_fired"), stats.counters.at("timers_armed"));
}

TEST_P(Timers, AnEarlierTimerCutsAnIdleWaitShort) {
  const Stats stats = run([] {
    const Timer distant(1h, [] {});
    blocking([] { block_thread(5ms); });
    sleep_for(1ms);
  });
  EXPECT_EQ(stats.counters.at("timers_armed") - stats.counters.at("timers_fired"), 1);
}

TEST_P(Timers, AnIdlePFiresTheTimerOfABusyOne) {
  if (procs() == 1) GTEST_SKIP() << "there is no other P";
  std::atomic<int> fired_on = none;
  int held = none;
  run(
      [&] {
        const Timer timer(3ms, [&] { fired_on = current_p(); });
        held = current_p();
        hold_p_until([&] { return fired_on != none; });
      },
      {{"preempt", "none"}});
  EXPECT_NE(fired_on, held);
}

TEST_P(Timers, CancelledTimersLeaveNoMemoryAndNoPolling) {
  constexpr int count = scaled(1'000'000);
  const Stats stats = run([] {
    const Timer first(30min, [] {});
    const std::uint64_t before = platform::resident_memory();
    for (int i = 0; i < count; ++i) ASSERT_TRUE(Timer(1h, [] {}).stop());
    if (!sanitized) {
      EXPECT_LT(platform::resident_memory(), before + std::uint64_t{4} * count);
    }
  });
  EXPECT_EQ(stats.counters.at("timers_fired"), 0);

  const Stats resting = run([] {
    for (int i = 1; i <= 100; ++i) Timer(1s + i * 1ms, [] {}).stop();
    sleep_for(procs() == 2 ? 1150ms : 20ms);  // Past them all, once for each preset.
  });
  EXPECT_LE(resting.counters.at("m_parks"), resting.counters.at("wakes") + 5);
}

TEST_P(Timers, ATimerEitherRunsOrIsStopped) {
  constexpr int count = scaled(500);
  std::vector<std::atomic<int>> outcomes(count);
  run(
      [&] {
        WaitGroup settled(count);
        go_and_wait(count, [&](int i) {
          const auto settle = [&, i] {
            ++outcomes[i];
            settled.done();
          };
          Timer timer(100us, settle);
          sleep_for(50us + i % 100 * 1us);
          if (timer.stop()) settle();
          EXPECT_FALSE(timer.stop());
        });
        settled.wait();
      },
      {{"timers.resolution", "0ns"}});
  EXPECT_EQ(std::count(outcomes.begin(), outcomes.end(), 1), count);
}

}  // namespace
}  // namespace gmplab::test
