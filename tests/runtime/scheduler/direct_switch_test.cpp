// What a G must not inherit from the G that ran before it, when no M's stack lay in between.

#include <gtest/gtest.h>

#include <array>
#include <cfenv>
#include <gmplab/gmplab.hpp>

#include "runtime/every_preset.hpp"

namespace gmplab::test {
namespace {

class DirectSwitch : public EveryPreset {};
GMPLAB_TEST_EVERY_PRESET(DirectSwitch);

TEST_P(DirectSwitch, EveryGStartsWithTheRunsRoundingMode) {
  run([] {
    std::fesetround(FE_DOWNWARD);
    WaitGroup all;
    for (int i = 0; i < 100; ++i) {
      all.go([] {
        EXPECT_EQ(std::fegetround(), FE_TONEAREST);
        std::fesetround(FE_UPWARD);
      });
    }
    all.wait();
    EXPECT_EQ(std::fegetround(), FE_DOWNWARD);
  });
}

TEST_P(DirectSwitch, EveryGStartsWithNoLocalsAndNoException) {
  run([] {
    const GLocal<int> local;
    WaitGroup all;
    try {
      throw 1;
    } catch (int) {
      for (int i = 0; i < 100; ++i) {
        all.go([&] {
          EXPECT_EQ(std::current_exception(), nullptr);
          EXPECT_EQ(std::exchange(*local, 1), 0);
        });
      }
      all.wait();
      EXPECT_NE(std::current_exception(), nullptr);
    }
  });
}

[[gnu::noinline]] void fill_a_mebibyte_of_stack() {
  std::array<volatile char, 1U << 20U> bytes;
  for (std::size_t i = 0; i < bytes.size(); i += 1024) bytes[i] = 1;
}

TEST_P(DirectSwitch, AGThatAsksForALargeStackDoesNotTakeOverASmallOne) {
  const Stats stats = run([] {
    WaitGroup all(20);
    for (int i = 0; i < 10; ++i) {
      go([&] { all.done(); });
      go({.stack_size = 4U << 20U}, [&] {
        fill_a_mebibyte_of_stack();
        all.done();
      });
    }
    all.wait();
  });
  EXPECT_GE(stats.counters.at("stacks_created"), 3U);
}

}  // namespace
}  // namespace gmplab::test
