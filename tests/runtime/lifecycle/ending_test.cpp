// The ways in which a run can end: in good order, by an exception, in deadlock and in a stall.

#include <gmock/gmock.h>

#include <memory>

#include "runtime/every_preset.hpp"
#include "runtime/holding.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ThrowsMessage;

class Ending : public EveryPreset {};
GMPLAB_TEST_EVERY_PRESET(Ending);

TEST_P(Ending, ParkedGsAreAbandonedAndNotUnwound) {
  const Chan<int> silent;
  bool unwound = false;
  const Stats stats = run([&] {
    WaitGroup about_to_park(2);
    go([&] {
      try {
        about_to_park.done();
        silent.recv();
      } catch (...) {
        unwound = true;
      }
    });
    go([&]() noexcept {
      about_to_park.done();
      silent.recv();
    });
    about_to_park.wait();
  });
  EXPECT_FALSE(unwound);
  EXPECT_EQ(stats.counters.at("abandoned"), 2);
  // The channel outlives the run, and has forgotten its receivers.
  run([&] { EXPECT_FALSE(silent.try_send(1)); });
}

TEST_P(Ending, AGCanBeAbandonedWhileItHandlesAnException) {
  const Stats stats = run([] {
    WaitGroup caught(1);
    go([&] {
      try {
        throw 1;
      } catch (...) {
        caught.done();
        sleep_for(forever);
      }
    });
    caught.wait();
  });
  EXPECT_EQ(stats.counters.at("abandoned"), 1);
  EXPECT_EQ(std::current_exception(), nullptr);
}

TEST_P(Ending, TheFunctionsOfGsThatNeverRanAreDestroyed) {
  const auto token = std::make_shared<int>();
  run([&] {
    for (int i = 0; i < 1000; ++i) go([token] {});
  });
  EXPECT_EQ(token.use_count(), 1);
}

TEST_P(Ending, EachGHasItsOwnLocalValueUntilItEnds) {
  const auto token = std::make_shared<int>();
  const GLocal<std::shared_ptr<int>> held;
  const GLocal<int> number;
  run([&] {
    go_and_wait(50, [&](int i) {
      EXPECT_EQ(*number, 0);
      *number = i;
      *held = token;
      yield();
      EXPECT_EQ(blocking([&] { return *number; }), i);
    });
    while (token.use_count() > 1) yield();
  });
  EXPECT_THROW(*number, std::logic_error);
}

TEST_P(Ending, RunningGsAndCallsStopBeforeRunReturns) {
  std::atomic<bool> call_began = false;
  std::atomic<bool> call_ended = false;
  run([&] {
    go([] {
      while (true) yield();
    });
    go([&] {
      blocking([&] {
        call_began = true;
        block_thread(20ms);
        call_ended = true;
      });
    });
    while (!call_began) yield();
  });
  EXPECT_TRUE(call_ended);
  EXPECT_FALSE(submit([] {}));
}

TEST_P(Ending, AnExceptionIsReportedWithItsGAndReachesTheCaller) {
  const auto fail_in_a_child = [] {
    go([] { throw std::range_error("out of range"); });
    sleep_for(60s);
  };
  testing::internal::CaptureStderr();
  EXPECT_THAT([&] { run(fail_in_a_child); }, ThrowsMessage<std::range_error>("out of range"));
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              ContainsRegex("G [0-9]+ .spawned at .*ending_test.cpp:[0-9]+. failed: out of range"));
}

TEST_P(Ending, ADeadlockNamesEachGAndWhatItWaitsFor) {
  const Chan<int> silent;
  Mutex mutex;
  int line = 0;
  const auto deadlock = [&] {
    mutex.lock();
    go([&] { mutex.lock(); }), line = __LINE__;
    silent.recv();
  };
  try {
    run(deadlock, {{"stall.deadlock", "10ms"}});
    FAIL() << "the run ended";
  } catch (const Deadlock& report) {
    EXPECT_THAT(report.what(), AllOf(ContainsRegex("G 1 .* waits to receive from a channel"),
                                     ContainsRegex("ending_test.cpp:" + std::to_string(line) +
                                                   ". waits for a Mutex")));
  }
}

TEST_P(Ending, TheCountOfGsMatchesTheirListInAReport) {
  EXPECT_EQ(run([] {}).counters.at("exits"), 1);
  const Chan<int> silent;
  const auto park_seven = [&] {
    for (int i = 0; i < 7; ++i) go([&] { silent.recv(); });
  };
  EXPECT_EQ(run(park_seven).counters.at("abandoned"), 7);
  const auto park_eight = [&] {
    park_seven();
    silent.recv();
  };
  EXPECT_THAT(
      [&] {
        run(park_eight, {{"stall.deadlock", "10ms"}});
      },
      ThrowsMessage<Deadlock>(testing::MatchesRegex("[^\n]*(\n  G [^\n]*){8}")));
}

TEST_P(Ending, AKeepAliveIsNoDeadlock) {
  const Chan<int> late(1);
  std::optional<int> received;
  const KeepAlive keep_alive;
  const std::jthread foreign([&] {
    std::this_thread::sleep_for(50ms);
    late.send(5);
  });
  run([&] { received = late.recv(); }, {{"stall.deadlock", "1ms"}});
  EXPECT_EQ(received, 5);
}

TEST_P(Ending, AStandardMutexHeldAcrossAWaitIsAStall) {
  const auto misuse = [] {
    std::mutex mutex;
    const std::lock_guard held(mutex);
    go_and_wait(1, [&](int /*i*/) { const std::lock_guard also(mutex); });
  };
  EXPECT_EXIT(run(misuse, {{"stall.after", "100ms"}}), testing::ExitedWithCode(1),
              "stall: .*std::mutex.*holding.hpp:[0-9]+. (holds P [0-9]+|has lost its P,) and does "
              "not reach a checkpoint");
}

TEST_P(Ending, ALoopWithNoCheckpointIsAStall) {
  const auto loop = [] { hold_p_until([] { return false; }); };
  const auto starve = [&] { go_and_wait(procs() + 1, [&](int /*i*/) { loop(); }); };
  EXPECT_EXIT(run(starve, {{"stall.after", "100ms"}}), testing::ExitedWithCode(1),
              "stall: Gs are waiting.*does not reach a checkpoint");
}

TEST(Stall, IsReportedForOnePWhileAnotherGoesOn) {
  const auto stick_behind = [] {
    go({.p = 1 - current_p()}, [] {
      while (true) sleep_for(1ms);
    });
    go({.p = current_p()}, [] {});
    hold_p_until([] { return false; });
  };
  const Config config = {.policy = "partitioned",
                         .procs = 2,
                         .settings = {{"stall.after", "100ms"}, {"preempt", "none"}}};
  EXPECT_EXIT(run(config, stick_behind), testing::ExitedWithCode(1),
              "stall: Gs are waiting, but P [01] has not run one");
}

TEST(Run, RefusesCallsFromTheWrongPlace) {
  EXPECT_THAT([] { go([] {}); }, ThrowsMessage<std::logic_error>(ContainsRegex("go needs a.*G")));
  EXPECT_THROW(Chan<int>().recv(), std::logic_error);
  run({.procs = 1}, [] { EXPECT_THROW(run({}, [] {}), std::logic_error); });
}

}  // namespace
}  // namespace gmplab::test
