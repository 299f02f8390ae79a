// Stacks under default settings, on a kernel that has no guard regions.

#include "runtime/old_kernel.hpp"

#include <gmock/gmock.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <fstream>

#include "runtime/every_preset.hpp"
#include "runtime/stacks/recurse.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

void park_at_once(int gs) {
  WaitGroup started(gs);
  WaitGroup ended;
  for (int i = 0; i < gs; ++i) {
    ended.go([&] {
      started.done();
      started.wait();
    });
  }
  ended.wait();
}

TEST(OldKernel, TheGuardIsTheSameHoweverManyStacksARunNeeds) {
  on_old_kernel([] {
    // The larger number is more than Linux allows mprotect guards for, by default.
    for (const int gs : {1, sanitized ? 200 : 100'000}) {
      for (const char* policy : {"gmp", "gm"}) {
        const Stats stats = run({.policy = policy, .procs = 2}, [gs] { park_at_once(gs); });
        EXPECT_GT(stats.counters.at("stacks_peak"), gs);
        EXPECT_EQ(stats.environment.at("stack_guard"), "canary");
      }
    }
  });
}

TEST(OldKernel, RefusesToPromiseGuardRegions) {
  on_old_kernel([] {
    EXPECT_THROW(run({.settings = {{"stack.guard", "region"}}}, [] {}), BadInput);
  });
}

TEST(OldKernel, MprotectSaysWhenItRunsOutAndDoesNotBecomeAnotherGuard) {
  int most_mappings = 0;
  std::ifstream("/proc/sys/vm/max_map_count") >> most_mappings;
  if (sanitized || most_mappings > 1 << 20) GTEST_SKIP() << "that would take too many Gs";
  const auto too_many = [&] {
    run({.procs = 1, .settings = {{"stack.guard", "mprotect"}}},
        [&] { park_at_once(most_mappings / 4); });
  };
  EXPECT_THAT(too_many, testing::ThrowsMessage<std::runtime_error>(HasSubstr("vm.max_map_count")));
}

/// Steps over the canary and the gap, and writes one byte in the next stack down.
[[gnu::noinline, gnu::no_sanitize_address]] void damage_the_next_stack() {
  std::array<char, (256 + 68 + 100) * std::size_t{1024}> frame;
  char* volatile lowest = frame.data();
  *lowest = 1;
}

/// A G damages its neighbour's stack and ends, and the root G then does `afterwards`.
void overflow_and_then(const std::function<void()>& afterwards, const Overrides& settings = {}) {
  const auto root = [&] {
    const Chan<int> proceed;
    JoinHandle<void> culprit = go_joinable([&] {
      go([&] {
        proceed.send(0);
        Chan<int>().recv();
      });
      proceed.recv();
      damage_the_next_stack();
    });
    culprit.join();
    afterwards();
  };
  on_old_kernel([&] { run({.procs = 1, .settings = settings}, root); });
}

class OldKernelDeathTest : public testing::Test {
 protected:
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  static constexpr const char* report =
      "stack overflow in a G whose stack is 256KiB; raise the setting stack.size";
};

TEST_F(OldKernelDeathTest, AFrameThatStepsOverTheCanaryIsReportedHoweverTheRunEnds) {
  EXPECT_DEATH(overflow_and_then([] {}), report);
  EXPECT_DEATH(overflow_and_then([] { throw std::runtime_error("wrong"); }), report);
  EXPECT_DEATH(overflow_and_then([] { Chan<int>().recv(); }, {{"stall.deadlock", "10ms"}}), report);
  EXPECT_DEATH(overflow_and_then([] { std::exit(0); }), report);
  EXPECT_DEATH(overflow_and_then([] { std::abort(); }), report);
  EXPECT_DEATH(overflow_and_then([] { raise(SIGSEGV); }), report);
  const auto stall = [] {
    go([] {});
    block_thread(10s);
    std::_Exit(0);
  };
  EXPECT_DEATH(overflow_and_then(stall, {{"stall.after", "100ms"}}), report);
}

TEST_F(OldKernelDeathTest, ARunThatGoesOnReportsItToo) {
  const auto go_on = [] {
    for (int round = 0; round < 2000; ++round) sleep_for(10ms);
    std::_Exit(0);
  };
  EXPECT_DEATH(overflow_and_then(go_on), report);
}

TEST_F(OldKernelDeathTest, RecursionNamesItsG) {
  for (const std::size_t levels : {std::size_t{1000}, SIZE_MAX}) {
    const auto root = [levels] {
      go_joinable([levels] { recurse(levels); }, {"deep.cpp", 7}).join();
    };
    // Endless recursion faults at the end of the arena. A small one ends before sysmon has a look.
    const Config config{.procs = 1, .settings = {{"stack.arena", "4MiB"}}};
    EXPECT_DEATH(on_old_kernel([&] { run(config, root); }),
                 "stack overflow in G [0-9]+, spawned at deep.cpp:7");
  }
}

TEST_F(OldKernelDeathTest, ACrashWithoutAnOverflowIsNotCalledOne) {
  EXPECT_EXIT(on_old_kernel([] { run({.procs = 1}, [] { std::abort(); }); }),
              testing::KilledBySignal(SIGABRT), testing::Not(HasSubstr("overflow")));
}

}  // namespace
}  // namespace gmplab::test
