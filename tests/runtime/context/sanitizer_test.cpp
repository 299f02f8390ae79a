// A sanitized build is clean only if it can still find faults in Gs. These tests plant some.

#if defined(GMPLAB_ADDRESS_SANITIZER) || defined(GMPLAB_THREAD_SANITIZER)

#include <array>
#include <atomic>
#include <cstdlib>
#include <limits>
#include <vector>

#include "runtime/change_thread.hpp"
#include "runtime/every_preset.hpp"
#include "runtime/holding.hpp"

#ifdef GMPLAB_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif

namespace gmplab::test {
namespace {

class SanitizerDeathTest : public EveryPreset {
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};
GMPLAB_TEST_EVERY_PRESET(SanitizerDeathTest);

#ifdef GMPLAB_ADDRESS_SANITIZER

// The next frames at these addresses, in this run or a later one, would be reported.
TEST(Sanitizer, AGThatEndsOrIsAbandonedLeavesNoRedZones) {
  constexpr std::size_t depth = 8192;
  std::array<char*, 2> frames{};
  run({.procs = 1}, [&] {
    frames[0] = static_cast<char*>(__builtin_frame_address(0));
    go([&] {
      frames[1] = static_cast<char*>(__builtin_frame_address(0));
      Chan<int>().recv();
    });
    while (frames[1] == nullptr) yield();
  });
  for (char* frame : frames)
    EXPECT_EQ(__asan_region_is_poisoned(frame - depth, 2 * depth), nullptr);
}

TEST_P(SanitizerDeathTest, AnOverrunOfALocalArrayIsFoundAfterAMove) {
  const auto overrun = [] {
    std::array<char, 16> local{};
    char* volatile start = local.data();
    change_thread();
    start[local.size()] = 1;
  };
  EXPECT_DEATH(run(overrun), "stack-buffer-overflow.*'local'");
}

TEST_P(SanitizerDeathTest, WhatAnAbandonedGOwnsIsNoLeakButWhatAGLosesIs) {
  const auto abandon_an_owner = [] {
    WaitGroup started(1);
    go([&started, captured = std::vector<int>(100)] {
      const std::vector<int> local = captured;
      started.done();
      Chan<std::vector<int>>().send(local);
    });
    started.wait();
  };
  EXPECT_EXIT((run(abandon_an_owner), std::exit(0)), testing::ExitedWithCode(0), "");

  // Several, since a stale copy of a pointer can hide one.
  const auto lose_memory = [] {
    for (int block = 0; block < 10; ++block) [[maybe_unused]] int* volatile lost = new int;
  };
  EXPECT_DEATH((run(lose_memory), std::exit(0)), "detected memory leaks");
}

TEST_P(SanitizerDeathTest, UndefinedArithmeticIsFound) {
  volatile int largest = std::numeric_limits<int>::max();
  EXPECT_DEATH(run([&] { largest = largest + 1; }), "signed integer overflow");
}

#else

// Gs that take turns on one thread are ordered by that, so these two are on two threads at once.
TEST_P(SanitizerDeathTest, ARaceBetweenTwoGsIsFound) {
  const auto race = [] {
    static volatile int unguarded;
    std::atomic<int> steps;
    const auto meet = [&](int target) {
      steps.fetch_add(1, std::memory_order_relaxed);
      while (steps.load(std::memory_order_relaxed) < target) platform::yield_thread();
    };
    go_and_wait(2, [&](int index) {
      blocking([&] {
        meet(2);
        if (index == 0) unguarded = 1;
        meet(4);
        if (index == 1) unguarded = unguarded + 1;
        meet(6);
      });
    });
  };
  EXPECT_DEATH((run(race), std::exit(0)), "data race.*unguarded");
}

#endif

}  // namespace
}  // namespace gmplab::test

#endif
