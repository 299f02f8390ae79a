#pragma once

#include <cstdint>
#include <gmplab/time.hpp>
#include <vector>

namespace gmplab {

/// Counts durations in buckets no wider than 1% of their value. Not safe to share between
/// threads: keep one for each P and merge them.
class Histogram {
 public:
  struct Bucket {
    Duration low;   ///< The smallest value that falls in it.
    Duration high;  ///< The smallest value above it.
    std::uint64_t count;
  };

  /// A negative sample counts as zero.
  void add(AnyDuration sample);
  void merge(const Histogram& other);

  std::uint64_t count() const { return count_; }
  /// Exact, as is `max`. Zero when empty.
  Duration mean() const;
  Duration max() const { return max_; }
  /// The value that `share` (0 to 1) of the samples do not exceed. Zero when empty.
  Duration quantile(double share) const;
  /// The buckets that are not empty, in rising order.
  std::vector<Bucket> buckets() const;

 private:
  std::vector<std::uint64_t> counts_;
  std::uint64_t count_ = 0;
  double sum_ = 0;
  Duration max_{0};
};

}  // namespace gmplab
