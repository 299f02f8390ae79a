#include "stacks/stack_pool.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <gmplab/random.hpp>
#include <limits>
#include <string>
#include <thread>
#include <vector>

#include "platform/linux/mapping.hpp"
#include "runtime/process.hpp"

namespace gmplab::core {
namespace {

constexpr std::size_t kib = 1024;

Settings with(const Overrides& overrides = {}) { return {StackPool::parameters(), overrides}; }

std::byte* top_page(Stack stack) { return stack.data() + stack.size() - platform::page_size(); }

void write_below(Stack stack, std::size_t distance) {
  *static_cast<volatile std::byte*>(stack.data() - distance) = std::byte{1};
}

TEST(StackPool, TheStackGivenBackLastIsTakenNext) {
  StackPool pool(with());
  StackPool::Cache cache;
  const Stack first = pool.take(cache, 0);
  const Stack second = pool.take(cache, 0);
  pool.give(cache, second);
  pool.give(cache, first);
  EXPECT_EQ(pool.take(cache, 0).data(), first.data());
  EXPECT_EQ(pool.counters().at("stacks_created"), 2U);
}

TEST(StackPool, AStackHasTheSizeAskedFor) {
  StackPool pool(with({{"stack.size", "128KiB"}, {"stack.arena", "1MiB"}}));
  StackPool::Cache cache;
  const Stack large = pool.take(cache, 4096 * kib);
  EXPECT_EQ(large.size(), 4096 * kib);
  pool.give(cache, large);
  EXPECT_EQ(pool.take(cache, 0).size(), 128 * kib);
  EXPECT_GE(pool.take(cache, 1).size(), 16 * kib);
  EXPECT_EQ(pool.take(cache, 4096 * kib - 1).data(), large.data());
  EXPECT_THROW(pool.take(cache, std::numeric_limits<std::size_t>::max()), std::bad_alloc);
}

TEST(StackPool, ThePeakIsExactOnOneP) {
  StackPool pool(with({{"stack.cache", "8"}}));
  StackPool::Cache cache;
  Random random(1);
  std::vector<Stack> held;
  std::size_t most = 0;
  for (int step = 0; step < 20000; ++step) {
    if (held.empty() || random.below(2) == 0) {
      held.push_back(pool.take(cache, 0));
    } else {
      pool.give(cache, held.back());
      held.pop_back();
    }
    most = std::max(most, held.size());
  }
  EXPECT_EQ(pool.counters().at("stacks_peak"), most);
}

TEST(StackPool, StacksThatEndOnOnePServeAnother) {
  StackPool pool(with({{"stack.cache", "8"}}));
  StackPool::Cache starts;
  StackPool::Cache ends;
  for (int round = 0; round < 1000; ++round) pool.give(ends, pool.take(starts, 0));
  EXPECT_LE(pool.counters().at("stacks_created"), 1U + 8U);
}

TEST(StackPool, NoStackHasTwoUsersOrIsTrimmedInUse) {
  for (const char* guard : {"auto", "canary"}) {
    StackPool pool(with({{"stack.cache", "4"}, {"stack.guard", guard}}));
    const auto use = [&](int user) {
      StackPool::Cache cache;
      Random random(user);
      for (int round = 0; round < 300; ++round) {
        std::vector<Stack> held(random.below(20));
        for (Stack& stack : held) {
          stack = pool.take(cache, random.below(2) * 64 * kib);
          stack.front() = stack.back() = static_cast<std::byte>(user);
        }
        pool.trim();
        for (const Stack stack : held) {
          ASSERT_EQ(stack.front(), static_cast<std::byte>(user));
          ASSERT_EQ(stack.back(), static_cast<std::byte>(user));
          ASSERT_TRUE(pool.intact(stack));
          pool.give(cache, stack);
        }
      }
    };
    const std::jthread first(use, 1);
    const std::jthread second(use, 2);
  }
}

TEST(StackPool, OnlyStacksIdleForAWholeRoundAreTrimmed) {
  StackPool pool(with({{"stack.cache", "0"}, {"stack.trim", "5"}}));
  StackPool::Cache cache;
  std::vector<Stack> stacks(10);
  for (Stack& stack : stacks) (stack = pool.take(cache, 0)).back() = std::byte{1};
  for (const Stack stack : stacks) pool.give(cache, stack);
  const auto resident = [&] {
    return std::count_if(stacks.begin(), stacks.end(),
                         [](Stack stack) { return test::is_resident(top_page(stack)); });
  };

  for (const int expected : {10, 5, 1, 1}) {
    pool.trim();
    EXPECT_EQ(resident(), expected);
    pool.give(cache, pool.take(cache, 0));
  }
  EXPECT_EQ(pool.counters().at("stacks_trimmed"), 9U);

  for (Stack& stack : stacks) stack = pool.take(cache, 0);
  EXPECT_EQ(pool.counters().at("stacks_created"), 10U);
}

TEST(StackPoolDeathTest, TheWholeGuardFaultsEvenAfterATrim) {
  for (const char* guard : {"auto", "mprotect"}) {
    StackPool pool(with({{"stack.guard", guard}, {"stack.cache", "0"}}));
    StackPool::Cache cache;
    const Stack upper = pool.take(cache, 0);
    pool.give(cache, pool.take(cache, 0));
    pool.give(cache, upper);
    pool.trim();
    pool.trim();
    ASSERT_EQ(pool.counters().at("stacks_trimmed"), 2U);
    write_below(upper, 0);
    EXPECT_DEATH(write_below(upper, 1), "");
    EXPECT_DEATH(write_below(upper, 64 * kib), "");
  }
}

TEST(StackPool, ACanaryOrTheGapBelowItShowsAnOverrun) {
  const std::size_t page = platform::page_size();
  for (const std::size_t distance : {std::size_t{1}, kib / 2, page + 1, 64 * kib + page}) {
    StackPool pool(with({{"stack.guard", "canary"}}));
    StackPool::Cache cache;
    pool.take(cache, 0);
    const Stack stack = pool.take(cache, 0);
    pool.take(cache, 0);
    std::fill(stack.begin(), stack.end(), std::byte{1});
    EXPECT_TRUE(pool.intact(stack));
    EXPECT_FALSE(pool.first_overrun());
    write_below(stack, distance);
    EXPECT_EQ(pool.intact(stack), distance > page);
    EXPECT_EQ(pool.first_overrun().value_or(Stack()).data(),
              distance > page ? stack.data() : nullptr);
    EXPECT_EQ(pool.guard(), "canary");
  }
}

TEST(StackPoolDeathTest, ATrimDoesNotWipeOutTheSignsOfAnOverrun) {
  const auto overrun_and_trim = [] {
    StackPool pool(with({{"stack.guard", "canary"}, {"stack.cache", "0"}}));
    StackPool::Cache cache;
    // So many that the rounds' own checks do not get as far as the first.
    std::vector<Stack> stacks(1000);
    for (Stack& stack : stacks) stack = pool.take(cache, 0);
    write_below(stacks.front(), platform::page_size() + 1);
    for (const Stack stack : stacks) pool.give(cache, stack);
    pool.trim();
    pool.trim();
  };
  EXPECT_DEATH(overrun_and_trim(), "stack overflow");
}

}  // namespace
}  // namespace gmplab::core
