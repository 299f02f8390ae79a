// What time slices promise, in virtual time.

#include <gmock/gmock.h>

#include <array>
#include <gmplab/gmplab.hpp>

#include "runtime/holding.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;

/// Each preset that has a time slice, with each way of ending one.
class Fairness : public testing::TestWithParam<std::tuple<std::string, std::string>> {
 protected:
  static Stats run_on(int procs, const std::function<void()>& root) {
    const auto& [preset, preempt] = GetParam();
    const Overrides settings = {{"preempt", preempt}, {"verify", "true"}};
    return run({.policy = preset, .procs = procs, .settings = settings, .machine = "ideal"}, root);
  }

  static Duration lateness_of_a_sleep() {
    const Time due = Clock::now() + 20ms;
    sleep_until(due);
    return Clock::now() - due;
  }
};

INSTANTIATE_TEST_SUITE_P(Slices, Fairness,
                         testing::Combine(testing::Values("gmp", "global", "numa", "textbook"),
                                          testing::Values("sysmon", "deadline", "budget")),
                         [](const auto& info) {
                           return std::get<0>(info.param) + "_" + std::get<1>(info.param);
                         });

void ping_pong(const std::function<void()>& turn) {
  const Chan<int> ball;
  go([=] {
    while (ball.recv()) turn();
  });
  go([=] {
    for (;; turn()) ball.send(1);
  });
}

TEST_P(Fairness, ATimerFiresAmidChannelTrafficAndShortCalls) {
  run_on(1, [] {
    ping_pong([] { work(10us); });
    EXPECT_LE(lateness_of_a_sleep(), 21ms);
    ping_pong([] { blocking([] { block_thread(5us); }); });
    EXPECT_LE(lateness_of_a_sleep(), 42ms);
  });
}

TEST_P(Fairness, TwoBusyGsDoNotStarveASleeper) {
  run_on(1, [] {
    for (int i = 0; i < 2; ++i) go([] { work(1h); });
    // In one FIFO: the rest of a slice, and a slice of each G, of up to 20 ms.
    EXPECT_LE(lateness_of_a_sleep(), 61ms);
  });
}

TEST_P(Fairness, GsWithHugeFramesThatBusyWaitOnEachOtherBothAdvance) {
  int turn = 0;
  const Stats stats = run_on(1, [&] {
    go_and_wait(2, [&](int me) {
      std::array<volatile int, 32 * 1024> frame{};
      for (int round = 0; round < 5; ++round, ++turn) {
        frame.back() = round;
        while (turn % 2 != me) work(100us);
        EXPECT_EQ(frame.back(), round);
      }
    });
  });
  EXPECT_EQ(turn, 10);
  EXPECT_GE(stats.counters.at("preemptions"), 8);  // Each G ends after its last turn.
}

TEST_P(Fairness, ALightPairKeepsUpWithAPairThatWorksAThousandTimesAsLong) {
  const auto& [preset, preempt] = GetParam();
  if (preset == "global" || preset == "textbook" || preempt == "budget") {
    GTEST_SKIP() << "a pair shares a slice of time only through a next slot";
  }
  std::array<Duration, 2> done{};
  run_on(1, [&] {
    for (const int pair : {0, 1}) {
      ping_pong([&done, pair, turn = pair == 0 ? 1us : 1000us] {
        work(turn);
        done.at(pair) += turn;
      });
    }
    sleep_for(100ms);
  });
  EXPECT_LT(done[0], 20 * done[1]);
  EXPECT_LT(done[1], 20 * done[0]);
}

TEST_P(Fairness, GsThatLoopOverCallsAllStartAndStop) {
  for (const Duration call : {10us, 100us, 1000us}) {
    const Stats stats = run_on(2, [call] {
      int started = 0;
      go_and_wait(8, [&](int /*i*/) {
        ++started;
        while (started < 8) blocking([call] { block_thread(call); });
      });
    });
    EXPECT_LT(stats.wall, 200ms);
  }
}

TEST(Deadline, AShortRequestBehindALongOneEndsWithin50us) {
  const auto worst_latency = [](const std::string& preset, const Overrides& settings) {
    Duration worst{0};
    run({.policy = preset, .procs = 1, .settings = settings, .machine = "xeon-2s"}, [&] {
      for (Duration offset = 100us; offset < 140us; offset += 3us) {
        WaitGroup served(1);
        OutsideThread client([&](const OutsideThread& self) {
          self.wait_until(Clock::now() + offset);
          submit([&, arrived = Clock::now()] {
            work(1us);
            worst = std::max(worst, Clock::now() - arrived);
            served.done();
          });
        });
        work(1ms);
        served.wait();
      }
    });
    return worst;
  };
  for (const char* preset : {"gmp", "gm", "global", "numa", "textbook"}) {
    EXPECT_LE(worst_latency(preset, {{"preempt", "deadline"}, {"preempt.slice", "20us"}}), 50us);
    EXPECT_GE(worst_latency(preset, {}), 500us);
  }
}

TEST(Deadline, AGThatATimerWakesOnAnIdlePGetsAFreshSlice) {
  const auto preemptions = [](Duration job) {
    const Overrides settings = {{"preempt", "deadline"}, {"preempt.slice", "1ms"}};
    const Stats stats = run({.procs = 2, .settings = settings, .machine = "ideal"}, [job] {
      sleep_for(5ms);
      work(job);
    });
    return stats.counters.at("preemptions");
  };
  EXPECT_EQ(preemptions(900us), 0);
  EXPECT_EQ(preemptions(1500us), 1);
}

TEST(Sysmon, DoesNotPreemptAGForTheTimeThatItSpentInACall) {
  const Stats stats = run({.procs = 2, .machine = "ideal"}, [] {
    blocking([] { block_thread(50ms); });
    work(1ms);
  });
  EXPECT_EQ(stats.counters.at("retakes"), 1);
  EXPECT_EQ(stats.counters.at("preemptions"), 0);
}

TEST(Deadline, PreemptedWorkResumesItsRemainder) {
  const Overrides settings = {{"preempt", "deadline"}, {"preempt.slice", "100us"}};
  const Stats stats = run({.procs = 1, .settings = settings, .machine = "ideal"},
                          [] { go_and_wait(2, [](int /*i*/) { work(10ms); }); });
  EXPECT_NEAR(stats.wall.count(), 20e6, 0.1e6);
  EXPECT_NEAR(stats.counters.at("preemptions"), 200, 2);
}

}  // namespace
}  // namespace gmplab::test
