#include "context/context.hpp"

#include <execinfo.h>
#include <gtest/gtest.h>

#include <array>
#include <cfenv>
#include <exception>
#include <functional>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "platform/linux/mapping.hpp"

namespace gmplab::core {
namespace {

/// A function on a stack of its own.
class Coroutine {
 public:
  void start(std::function<void()> body) {
    body_ = std::move(body);
    own_.prepare(stack_.bytes(), enter, this);
  }
  void resume() { caller_.switch_to(own_); }
  void suspend() { own_.switch_to(caller_); }
  void abandon() { own_.abandon(); }

  /// Resumes it through `switch_to_each` for as long as `again` returns true.
  void resume_while(std::function<bool()> again) {
    again_ = std::move(again);
    caller_.switch_to_each(choose, this);
  }

 private:
  static Context& enter(void* argument) {
    auto& self = *static_cast<Coroutine*>(argument);
    self.body_();
    return self.caller_;
  }

  static Context* choose(void* argument) {
    auto& self = *static_cast<Coroutine*>(argument);
    return self.again_() ? &self.own_ : nullptr;
  }

  platform::Mapping stack_{std::size_t{256} << 10U};
  std::function<void()> body_;
  std::function<bool()> again_;
  Context own_;
  Context caller_;
};

TEST(Context, GoesOnWhereItStopped) {
  std::string steps;
  Coroutine coroutine;
  coroutine.start([&] {
    for (const char step : {'a', 'b'}) {
      steps += step;
      coroutine.suspend();
    }
    steps += 'c';
  });
  for (const char step : {'1', '2', '3'}) {
    steps += step;
    coroutine.resume();
  }
  EXPECT_EQ(steps, "1a2b3c");
}

TEST(Context, ADefaultOneStandsForWhicheverStackIsCurrent) {
  std::string steps;
  Coroutine inner;
  Coroutine outer;
  inner.start([&] {
    steps += 'i';
    inner.suspend();
    steps += 'j';
  });
  outer.start([&] {
    inner.resume();
    steps += 'o';
  });
  outer.resume();
  inner.resume();
  EXPECT_EQ(steps, "ioj");
}

TEST(Context, KeepsItsCaughtExceptionOnAnotherThread) {
  std::vector<int> rethrown;
  std::vector<Coroutine> coroutines(2);
  for (int own = 0; own < 2; ++own) {
    coroutines[own].start([&, own] {
      try {
        try {
          throw own;
        } catch (int) {
          coroutines[own].suspend();
          throw;
        }
      } catch (int caught) {
        rethrown.push_back(caught);
      }
    });
    coroutines[own].resume();
    EXPECT_EQ(std::current_exception(), nullptr);
  }
  for (Coroutine& coroutine : coroutines) std::thread([&] { coroutine.resume(); }).join();
  EXPECT_EQ(rethrown, (std::vector{0, 1}));
}

TEST(Context, KeepsItsOwnRoundingMode) {
  const auto third = [] {
    const volatile double one = 1;
    const volatile double result = one / 3;
    return result;
  };
  const double nearest = third();
  Coroutine coroutine;
  coroutine.start([&] {
    std::fesetround(FE_UPWARD);
    coroutine.suspend();
    EXPECT_EQ(std::fegetround(), FE_UPWARD);
    EXPECT_GT(third(), nearest);
  });
  for (int turn = 0; turn < 2; ++turn) {
    coroutine.resume();
    EXPECT_EQ(std::fegetround(), FE_TONEAREST);
    EXPECT_EQ(third(), nearest);
  }
}

TEST(Context, StartsWithTheModesOfItsThreadAndLeavesThemAsTheyWere) {
  Coroutine coroutine;
  std::fesetround(FE_DOWNWARD);
  coroutine.start([] {
    EXPECT_EQ(std::fegetround(), FE_DOWNWARD);
    std::fesetround(FE_TONEAREST);
  });
  coroutine.resume();
  EXPECT_EQ(std::fegetround(), FE_DOWNWARD);
  std::fesetround(FE_TONEAREST);
}

TEST(Context, ALoopChoosesAgainAfterEverySuspensionAndEveryEnd) {
  std::string steps;
  Coroutine coroutine;
  int turn = 0;
  coroutine.resume_while([&] {
    steps += std::to_string(turn);
    if (turn == 4) return false;
    if (turn++ % 2 == 0) {
      coroutine.start([&] {
        steps += 'a';
        coroutine.suspend();
        steps += 'b';
      });
    }
    return true;
  });
  EXPECT_EQ(steps, "0a1b2a3b4");
}

// With or without tail calls, which depend on how the runtime was compiled.
TEST(Context, ALoopDoesNotGrowItsStack) {
  constexpr int turns = 1000;
  Coroutine coroutine;
  coroutine.start([&] {
    for (int turn = 1; turn < turns; ++turn) coroutine.suspend();
  });
  std::set<void*> frames;
  int turn = 0;
  coroutine.resume_while([&] {
    frames.insert(__builtin_frame_address(0));
    return turn++ < turns;
  });
  EXPECT_LE(frames.size(), 2U);  // The first turn is called from another place than the rest.
}

TEST(Context, ALoopKeepsItsExceptionAndModesApartFromThoseOfItsContexts) {
  Coroutine coroutine;
  coroutine.start([&] {
    EXPECT_EQ(std::current_exception(), nullptr);
    std::fesetround(FE_UPWARD);
    try {
      throw 1;
    } catch (int) {
      const std::exception_ptr own = std::current_exception();
      coroutine.suspend();
      EXPECT_EQ(std::current_exception(), own);
    }
    EXPECT_EQ(std::fegetround(), FE_UPWARD);
  });
  try {
    throw 2;
  } catch (int) {
    const std::exception_ptr own = std::current_exception();
    int turn = 0;
    coroutine.resume_while([&] {
      EXPECT_EQ(std::current_exception(), nullptr);
      EXPECT_EQ(std::fegetround(), FE_TONEAREST);
      return turn++ < 2;
    });
    EXPECT_EQ(std::current_exception(), own);
  }
}

TEST(Context, AnExceptionFromALaterChoiceReachesTheCallerOfTheLoop) {
  Coroutine coroutine;
  coroutine.start([] {});
  int turn = 0;
  const auto fail_second = [&] {
    if (turn++ == 1) throw std::runtime_error("the second choice");
    return true;
  };
  EXPECT_THROW(coroutine.resume_while(fail_second), std::runtime_error);
  EXPECT_EQ(std::uncaught_exceptions(), 0);
}

TEST(Context, ABacktraceEndsWhereTheContextBegan) {
  std::array<void*, 64> frames{};
  int depth = 0;
  Coroutine coroutine;
  coroutine.start([&] {
    coroutine.suspend();
    depth = backtrace(frames.data(), static_cast<int>(frames.size()));
  });
  coroutine.resume();
  coroutine.resume();
  EXPECT_GE(depth, 2);
  EXPECT_LT(depth, 16);
}

TEST(Context, AStackServesAgainAfterItsContextEndsOrIsAbandoned) {
  // More than ThreadSanitizer allows at once.
  constexpr int rounds = 9000;
  int started = 0;
  Coroutine coroutine;
  for (int round = 0; round < rounds; ++round) {
    const bool finishes = round % 2 == 0;
    coroutine.start([&] {
      const std::vector<int> owned(1, 1);
      started += owned.front();
      if (!finishes) coroutine.suspend();
    });
    coroutine.resume();
    if (!finishes) coroutine.abandon();
  }
  EXPECT_EQ(started, rounds);
}

}  // namespace
}  // namespace gmplab::core
