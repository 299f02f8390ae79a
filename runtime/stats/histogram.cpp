#include <algorithm>
#include <bit>
#include <cmath>
#include <gmplab/histogram.hpp>

namespace gmplab {
namespace {

/// Each doubling is cut into 2^7 buckets, so none is wider than 0.8% of its value.
constexpr int precision = 7;

std::size_t index_of(Duration value) {
  const auto ticks = static_cast<std::uint64_t>(value.count());
  const auto shift = static_cast<std::size_t>(std::bit_width(ticks >> (precision + 1)));
  return (shift << precision) + (ticks >> shift);
}

Duration low_of(std::size_t index) {
  const std::size_t shift = std::max<std::size_t>(index >> precision, 1) - 1;
  const std::uint64_t ticks = (index - (shift << precision)) << shift;
  return Duration(std::min<std::uint64_t>(ticks, forever.count()));
}

}  // namespace

void Histogram::add(AnyDuration sample) {
  const Duration value = std::max<Duration>(sample, Duration::zero());
  const std::size_t index = index_of(value);
  if (index >= counts_.size()) counts_.resize(index + 1);
  ++counts_[index];
  ++count_;
  sum_ += static_cast<double>(value.count());
  max_ = std::max(max_, value);
}

void Histogram::merge(const Histogram& other) {
  counts_.resize(std::max(counts_.size(), other.counts_.size()));
  for (std::size_t index = 0; index < other.counts_.size(); ++index) {
    counts_[index] += other.counts_[index];
  }
  count_ += other.count_;
  sum_ += other.sum_;
  max_ = std::max(max_, other.max_);
}

Duration Histogram::mean() const {
  if (count_ == 0) return Duration::zero();
  const double mean = sum_ / static_cast<double>(count_);
  return mean < static_cast<double>(max_.count()) ? Duration(std::llround(mean)) : max_;
}

// A bucket's samples are taken to be spread evenly over it. Either edge would be a bias.
Duration Histogram::quantile(double share) const {
  // Without the allowance, 0.07 of 100 samples would round up to the eighth.
  const double wanted = share * static_cast<double>(count_) * (1 - 0x1p-50);
  if (!(wanted < static_cast<double>(count_))) return max_;
  auto rank = static_cast<std::uint64_t>(std::max(std::ceil(wanted), 1.0));
  if (rank >= count_) return max_;

  std::size_t index = 0;
  while (rank > counts_[index]) rank -= counts_[index++];
  const Duration low = low_of(index);
  const Duration width = std::min(low_of(index + 1) - Duration(1), max_) - low + Duration(1);
  const double position = (static_cast<double>(rank) - 0.5) / static_cast<double>(counts_[index]);
  return low + std::chrono::duration_cast<Duration>(width * position);
}

std::vector<Histogram::Bucket> Histogram::buckets() const {
  std::vector<Bucket> filled;
  for (std::size_t index = 0; index < counts_.size(); ++index) {
    if (counts_[index] > 0) filled.push_back({low_of(index), low_of(index + 1), counts_[index]});
  }
  return filled;
}

}  // namespace gmplab
