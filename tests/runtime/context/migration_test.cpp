// What C++ keeps for each thread, seen by a G that moves between threads.

#include <unistd.h>

#include <exception>
#include <vector>

#include "runtime/change_thread.hpp"
#include "runtime/every_preset.hpp"
#include "runtime/holding.hpp"
#include "scheduler/state/m.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;

constexpr int gs = 4;
constexpr int moves = 3;

class Migration : public EveryPreset {};
GMPLAB_TEST_EVERY_PRESET(Migration);

TEST_P(Migration, TheCurrentMFollowsTheThread) {
  run([] {
    go_and_wait(gs, [](int /*index*/) {
      const std::uint64_t id = current_g_id();
      for (int move = 0; move < moves; ++move) {
        const core::M* before = core::current_m();
        change_thread();
        EXPECT_NE(core::current_m(), before);
        EXPECT_EQ(current_g_id(), id);
      }
    });
  });
}

TEST_P(Migration, ErrnoIsThatOfTheNewThread) {
  run([] {
    for (int move = 0; move < moves; ++move) {
      errno = EDOM;
      change_thread();
      EXPECT_EQ(close(-1), -1);
      EXPECT_EQ(errno, EBADF);
    }
  });
}

TEST_P(Migration, ABlockingCallThatLosesItsPKeepsItsError) {
  Atomic<bool> done;
  const auto keep_a_p_busy = [&] {
    while (!done.load()) {
      errno = EDOM;
      platform::yield_thread();
      yield();
    }
  };
  const auto fail_slowly = [] {
    block_thread(1ms);
    return close(-1);
  };
  const auto root = [&] {
    for (int g = 0; g < 2 * procs(); ++g) go(keep_a_p_busy);
    for (int moved = 0; moved < moves;) {
      const pid_t before = gettid();
      errno = 0;
      EXPECT_EQ(blocking(fail_slowly), -1);
      EXPECT_EQ(errno, EBADF);
      if (gettid() != before) ++moved;
    }
    done.store(true);
  };
  run(root, {{"sysmon.max_sleep", "100us"}});
}

TEST_P(Migration, EachGRethrowsItsOwnException) {
  std::vector<int> rethrown(gs, -1);
  WaitGroup all_have_caught(gs);
  run([&] {
    go_and_wait(gs, [&](int own) {
      try {
        try {
          throw own;
        } catch (int) {
          all_have_caught.done();
          all_have_caught.wait();
          change_thread();
          throw;
        }
      } catch (int caught) {
        rethrown[own] = caught;
      }
      EXPECT_EQ(std::current_exception(), nullptr);
    });
  });
  EXPECT_EQ(rethrown, (std::vector{0, 1, 2, 3}));
}

/// Calls `innermost` from a destructor, while `depth` exceptions are unwinding the stack.
void while_unwinding(int depth, const std::function<void()>& innermost) {
  struct Local {
    ~Local() { while_unwinding(depth - 1, innermost); }
    int depth;
    const std::function<void()>& innermost;
  };
  if (depth == 0) return innermost();
  try {
    const Local local{depth, innermost};
    throw depth;
  } catch (int caught) {
    EXPECT_EQ(caught, depth);
  }
}

TEST_P(Migration, EachGCountsItsOwnUncaughtExceptions) {
  std::vector<int> uncaught(gs, -1);
  WaitGroup all_are_unwinding(gs);
  run([&] {
    go_and_wait(gs, [&](int depth) {
      while_unwinding(depth, [&] {
        all_are_unwinding.done();
        all_are_unwinding.wait();
        change_thread();
        uncaught[depth] = std::uncaught_exceptions();
      });
      EXPECT_EQ(std::uncaught_exceptions(), 0);
    });
  });
  EXPECT_EQ(uncaught, (std::vector{0, 1, 2, 3}));
}

}  // namespace
}  // namespace gmplab::test
