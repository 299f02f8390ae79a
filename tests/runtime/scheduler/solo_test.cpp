#include <gtest/gtest.h>

#include <atomic>
#include <gmplab/gmplab.hpp>
#include <thread>

#include "runtime/every_preset.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;

std::uint64_t solos_of_one_g(const char* after) {
  const Stats stats = run({.procs = 1, .settings = {{"solo.after", after}}}, [] {
    SoloAtomic<int> count{0};
    for (int i = 0; i < 1000; ++i) count.fetch_add(1);
  });
  return stats.counters.at("solos");
}

TEST(Solo, BeginsOnlyAfterTheGivenNumberOfUpdates) {
  EXPECT_GE(solos_of_one_g("1"), 1U);
  EXPECT_EQ(solos_of_one_g("100000"), 0U);
  EXPECT_EQ(solos_of_one_g("0"), 0U);
}

TEST(Solo, ASoloistsUpdatesGiveWhatAtomicOnesDo) {
  run({.procs = 1, .settings = {{"solo.after", "1"}}}, [] {
    Random random(1, 1);
    SoloAtomic<unsigned> ours{0};
    std::atomic<unsigned> theirs{0};
    for (int step = 0; step < 10'000; ++step) {
      const unsigned operand = random.below(8);
      unsigned our_guess = random.below(8);
      unsigned their_guess = our_guess;
      switch (random.below(7)) {
        case 0:
          ASSERT_EQ(ours.exchange(operand), theirs.exchange(operand));
          break;
        case 1:
          ASSERT_EQ(ours.fetch_add(operand), theirs.fetch_add(operand));
          break;
        case 2:
          ASSERT_EQ(ours.fetch_sub(operand), theirs.fetch_sub(operand));
          break;
        case 3:
          ASSERT_EQ(ours.fetch_or(operand), theirs.fetch_or(operand));
          break;
        case 4:
          ASSERT_EQ(ours.fetch_and(operand), theirs.fetch_and(operand));
          break;
        case 5:
          ASSERT_EQ(ours.try_set<2U>(), (theirs.fetch_or(2) & 2U) == 0);
          break;
        default:
          ASSERT_EQ(ours.compare_exchange_strong(our_guess, operand),
                    theirs.compare_exchange_strong(their_guess, operand));
          ASSERT_EQ(our_guess, their_guess);
      }
      ASSERT_EQ(ours.load(), theirs.load());
    }
  });
}

TEST(Solo, AForeignThreadEndsItAndNoUpdateIsLost) {
  const int visits = scaled(2000);
  SoloAtomic<std::int64_t> count{0};
  std::int64_t added_by_g = 0;
  const Stats stats = run({.procs = 1, .settings = {{"solo.after", "4"}}}, [&] {
    std::atomic<bool> is_done{false};
    std::thread visitor([&] {
      for (int i = 0; i < visits; ++i) {
        std::this_thread::sleep_for(1us);
        count.fetch_add(1);
      }
      is_done = true;
    });
    for (; !is_done; ++added_by_g) count.fetch_add(1);
    visitor.join();
  });
  EXPECT_EQ(count.load(), added_by_g + visits);
  EXPECT_GE(stats.counters.at("solos"), 2U);
}

}  // namespace
}  // namespace gmplab::test
