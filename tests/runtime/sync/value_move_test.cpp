// Values whose move constructors and destructors call the runtime.

#include <gtest/gtest.h>

#include <functional>
#include <thread>

#include "runtime/every_preset.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;

struct CallsWhenMoved {
  explicit CallsWhenMoved(const std::function<void()>& call) : call(&call) {}
  CallsWhenMoved(CallsWhenMoved&& other) noexcept : call(other.call) { (*call)(); }
  void operator()() const {}

  const std::function<void()>* call;
};

struct YieldsWhenDestroyed {
  ~YieldsWhenDestroyed() { yield(); }
};

TEST(ValueMove, MayMakeCallsThatNeedNoWait) {
  // With such a short slice, a checkpoint in the move would preempt the G while it held the lock.
  run({.procs = 1, .settings = {{"preempt.slice", "1us"}}}, [] {
    Mutex mutex;
    int moves = 0;
    WaitGroup moved(1);
    const std::function<void()> call = [&] {
      block_thread(200us);
      const std::lock_guard held(mutex);
      if (++moves == 20) moved.done();
    };
    const Chan<CallsWhenMoved> channel(2);
    WaitGroup senders;
    senders.go([&] { moved.wait(); });
    for (int i = 0; i < 20; ++i) senders.go([&] { channel.send(CallsWhenMoved(call)); });
    for (int i = 0; i < 20; ++i) select(on_recv(channel));
    senders.wait();
    EXPECT_GE(moves, 20);
  });
}

TEST(ValueMove, ASubmittedFunctionMayCallTheRuntimeAsItIsMoved) {
  int moves = 0;
  const std::function<void()> call = [&] { moves += procs(); };
  run({.procs = 1},
      [&] { blocking([&] { std::jthread([&] { EXPECT_TRUE(submit(CallsWhenMoved(call))); }); }); });
  EXPECT_EQ(moves, 1);
  EXPECT_FALSE(submit(CallsWhenMoved(call)));
  EXPECT_EQ(moves, 1);
}

class ValueMoveDeathTest : public testing::Test {
 protected:
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  static void send_calling(const std::function<void()>& call) {
    run({.procs = 1}, [&] { channel.send(CallsWhenMoved(call)); });
  }
  static std::string refusal_of(const std::string& call) {
    return call + " is not allowed in the move constructor or destructor of a value";
  }

  static inline const Chan<CallsWhenMoved> channel{1};
};

TEST_F(ValueMoveDeathTest, ACallThatCouldStallIsNamedAtOnce) {
  EXPECT_DEATH(send_calling(yield), refusal_of("gmplab::yield"));
  EXPECT_DEATH(send_calling([] { sleep_for(1ms); }), refusal_of("gmplab::sleep_for"));
  EXPECT_DEATH(send_calling([] { WaitGroup(1).wait(); }), refusal_of("(waiting|wait)"));
  EXPECT_DEATH(send_calling([] { channel.size(); }), refusal_of("using a channel or select"));
  EXPECT_DEATH(send_calling([] { select(on_recv(channel), on_default()); }),
               refusal_of("using a channel or select"));
}

TEST_F(ValueMoveDeathTest, SoIsOneFromASelectADestructorOrAForeignThread) {
  const auto by_select = [] { select(on_send(channel, CallsWhenMoved(yield))); };
  EXPECT_DEATH(run({.procs = 1}, by_select), refusal_of("gmplab::yield"));
  const auto by_destructor = [] {
    const Chan<YieldsWhenDestroyed> values(1);
    values.send({});
    values.recv();
  };
  EXPECT_DEATH(run({.procs = 1}, by_destructor), refusal_of("gmplab::yield"));
  EXPECT_DEATH(channel.try_send(CallsWhenMoved([] { channel.close(); })),
               refusal_of("using a channel or select"));
}

}  // namespace
}  // namespace gmplab::test
