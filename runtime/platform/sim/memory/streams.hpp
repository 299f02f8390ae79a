#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>
#include <gmplab/platform/cost.hpp>

#include "platform/sim/memory/host_heap.hpp"
#include "platform/sim/model/tick.hpp"

namespace gmplab::sim {

/// Says which of one CPU's misses overlap with others: those that a prefetcher would have foreseen,
/// and those that closely follow a miss on a neighbouring line. Every other load is taken to depend
/// on the one before, as in a chain of pointers.
class Streams {
 public:
  // How many lines apart two misses of a stream can be. It must not lead from one range of
  // `AddressSpace` to another, or outside those from one object to another, since their distance
  // depends on the host.
  static constexpr std::int64_t within_a_range = host_heap::gap / platform::cache_line;
  static constexpr std::int64_t within_an_object = 1;

  explicit Streams(std::int64_t longest_stride) : longest_stride_(longest_stride) {}

  /// Records a miss on line number `line`.
  bool overlaps(std::int64_t line, Tick now) {
    latest_ = nullptr;
    for (Stream& stream : streams_) {
      const std::int64_t step = line - stream.line;
      if (std::abs(step) > longest_stride_) continue;
      // Static variables of two files can be neighbours, so there one step is not yet a stream.
      const bool is_beside = longest_stride_ > within_an_object && std::abs(step) <= neighbours &&
                             now - stream.ended < window;
      if (step != 0 && (step == stream.stride || is_beside)) {
        latest_ = &(stream = {step, line, now});
        return true;
      }
      if (latest_ == nullptr) latest_ = &stream;
    }
    const std::int64_t stride = latest_ != nullptr ? line - latest_->line : 0;
    if (latest_ == nullptr) latest_ = &streams_[oldest_++ % streams_.size()];
    *latest_ = {stride, line, now};
    return false;
  }

  /// The miss that was recorded last has been served.
  void ended(Tick now) {
    if (latest_ != nullptr) latest_->ended = now;
    latest_ = nullptr;
  }

 private:
  static constexpr std::int64_t neighbours = 2;
  /// About as much work as a CPU can look ahead through while it waits.
  static constexpr Tick window = 20;

  struct Stream {
    std::int64_t stride = 0;
    std::int64_t line = 0;
    Tick ended = 0;
  };

  std::int64_t longest_stride_;
  std::array<Stream, 8> streams_;
  Stream* latest_ = nullptr;
  unsigned oldest_ = 0;
};

}  // namespace gmplab::sim
