#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <gmplab/histogram.hpp>
#include <gmplab/random.hpp>

namespace gmplab {
namespace {

using namespace std::chrono_literals;

/// Of every magnitude.
Duration any_duration(Random& random) { return Duration(random.next() >> (1 + random.below(63))); }

TEST(Histogram, AnEmptyOneAnswersZero) {
  const Histogram empty;
  EXPECT_EQ(empty.mean(), 0ns);
  EXPECT_EQ(empty.quantile(0.5), 0ns);
  EXPECT_TRUE(empty.buckets().empty());
}

TEST(Histogram, SmallValuesHaveExactQuantiles) {
  Histogram histogram;
  for (int value = 1; value <= 100; ++value) histogram.add(Duration(value));
  for (int percent = 1; percent <= 100; ++percent) {
    EXPECT_EQ(histogram.quantile(percent / 100.0).count(), percent);
  }
  EXPECT_EQ(histogram.quantile(0), 1ns);
}

TEST(Histogram, AValueLiesInItsBucketAndNoBucketIsWiderThanOnePercent) {
  Random random(1);
  for (int round = 0; round < 5'000; ++round) {
    const Duration value = any_duration(random);
    Histogram histogram;
    histogram.add(value);
    const auto [low, high, count] = histogram.buckets().at(0);
    ASSERT_TRUE(low <= value && value < high) << value.count();
    ASSERT_LE(high - low, std::max(1ns, low / 100));
  }
}

TEST(Histogram, TheExtremesAreKept) {
  Histogram histogram;
  histogram.add(-5ns);
  for (int copy = 0; copy < 3; ++copy) histogram.add(forever);
  EXPECT_EQ(histogram.quantile(0.25), 0ns);
  EXPECT_GT(histogram.quantile(0.5), forever / 100 * 99);
  EXPECT_EQ(histogram.quantile(1), forever);
}

TEST(Histogram, MergedPartsAgreeWithTheSortedSamples) {
  Random random(2);
  for (int round = 0; round < 200; ++round) {
    std::vector<Duration> samples(1 + random.below(500));
    std::vector<Histogram> parts(3);
    for (Duration& sample : samples) parts[random.below(3)].add(sample = any_duration(random));
    std::sort(samples.begin(), samples.end());
    Histogram whole;
    for (const Histogram& part : parts) whole.merge(part);

    ASSERT_EQ(whole.count(), samples.size());
    ASSERT_EQ(whole.max(), samples.back());
    for (std::size_t rank = 1; rank <= samples.size(); rank += 7) {
      const Duration found = whole.quantile(static_cast<double>(rank) / samples.size());
      ASSERT_LE(std::chrono::abs(found - samples[rank - 1]), samples[rank - 1] / 100);
    }
  }
}

TEST(Histogram, QuantilesOfASmoothDistributionHaveNoBias) {
  constexpr int samples = 500'000;
  const auto exponential = [](double share) { return -1e6 * std::log(1 - share); };
  Histogram histogram;
  for (int i = 0; i < samples; ++i)
    histogram.add(Duration(std::llround(exponential((i + 0.5) / samples))));
  EXPECT_NEAR(histogram.mean().count(), 1e6, 10);
  for (const double share : {0.1, 0.5, 0.9, 0.99, 0.999}) {
    EXPECT_NEAR(histogram.quantile(share).count() / exponential(share), 1, 0.0005) << share;
  }
}

}  // namespace
}  // namespace gmplab
