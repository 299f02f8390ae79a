#include <atomic>
#include <cmath>

#include "runtime/any_time_checks.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;
using std::chrono::duration;

Duration converted(AnyDuration time) { return time; }

TEST(AnyTime, EveryCallSaturates) { expect_every_call_to_saturate(); }

TEST(AnyTime, WhatFitsIsExactAndTheRestSaturates) {
  Random random(1);
  for (int round = 0; round < 10'000; ++round) {
    const auto count = static_cast<std::int64_t>(random.next()) >> random.below(64);
    std::int64_t exact = 0;
    const bool overflows = __builtin_mul_overflow(count, 1000, &exact);
    const Duration limit = count > 0 ? forever : Duration::min();
    ASSERT_EQ(converted(std::chrono::microseconds(count)), overflows ? limit : Duration(exact));
  }
  EXPECT_EQ(converted(duration<std::uint64_t, std::nano>::max()), forever);
  EXPECT_EQ(converted(duration<std::int8_t, std::exa>(1)), forever);
  EXPECT_EQ(converted(duration<float>::max()), forever);
  EXPECT_EQ(GoOptions{.deadline = TimeIn<std::chrono::seconds>::max()}.deadline, never);
}

TEST(AnyTime, FractionsRoundToTheNearestNanosecond) {
  EXPECT_EQ(converted(0.3s), 300ms);
  EXPECT_EQ(converted(-0.3s), -300ms);
  EXPECT_EQ(converted(duration<int, std::ratio<1, 3>>(2)), 666'666'667ns);
}

TEST(AnyTime, NanIsRefused) {
  const duration<double> nan(NAN);
  EXPECT_THROW(converted(nan), std::invalid_argument);
  EXPECT_THROW(ChanTimer{TimeIn<duration<double>>(nan)}, std::invalid_argument);
}

TEST(AnyTime, TakesWhateverConvertsToADurationOrATime) {
  EXPECT_EQ(converted({}), 0s);
  EXPECT_EQ(converted(std::atomic<Duration>(3s)), 3s);
  EXPECT_EQ(later(std::atomic<Time>(Time(1s)), 1s), Time(2s));
}

TEST(AnyTime, LaterNeverOverflows) {
  EXPECT_EQ(later(Time(-1s), 3s), Time(2s));
  EXPECT_EQ(later(Time(-1s), forever), never);
  EXPECT_EQ(later(Time(2s), forever - 1s), never);
  EXPECT_EQ(later(Time(-1s), Duration::min()), Time::min());
  EXPECT_EQ(later(never, -1s), never);
}

TEST(ProgramHeader, HasRegionsTalliesAndTheCollector) {
  run({.procs = 1}, [] {
    PerP<std::size_t> bytes(procs());
    bytes.local() = Region(*gc::make<std::size_t>(100)).size();
    EXPECT_EQ(bytes.sum(), 100U);
  });
}

}  // namespace
}  // namespace gmplab::test
