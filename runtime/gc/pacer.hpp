#pragma once

#include <cstdint>
#include <gmplab/platform/atomic.hpp>

#include "gc/tuning.hpp"

namespace gmplab::gc {

/// Decides when a cycle starts, and when Gs that allocate have to help with it.
///
/// The goal is the size that the heap should have when the next marking ends. Marking starts at the
/// trigger, some way short of it, and earns the rest of the way in proportion to its progress.
/// Progress is measured against the last cycle's live bytes. If more is live, marking earns another
/// tenth of the goal at most.
class alignas(platform::cache_line) Pacer {
 public:
  explicit Pacer(const Tuning& tuning);

  // With the world stopped.
  void begin_marking();
  void end_marking(std::int64_t marked);

  // For a P's holder.

  /// A P reports its allocation in steps of this many bytes.
  std::int64_t step() const { return step_; }
  void add(std::int64_t bytes) { heap_.fetch_add(bytes, std::memory_order_relaxed); }

  bool past_trigger() const { return heap() >= trigger_; }
  bool past_goal() const { return heap() >= goal_; }
  /// While marking: whether more has been allocated than this much marking has earned.
  bool outruns(std::int64_t marked) const;

  std::int64_t heap() const { return heap_.load(std::memory_order_relaxed); }
  std::int64_t live() const { return live_; }
  /// After the run.
  std::int64_t peak() const;

 private:
  void aim();

  const Tuning& tuning_;
  const std::int64_t step_;
  std::int64_t live_ = 0;
  std::int64_t trigger_ = 0;
  std::int64_t goal_ = 0;
  /// The heap as the latest marking began.
  std::int64_t start_ = 0;
  std::int64_t peak_ = 0;
  /// Garbage stops counting when marking ends, since allocation sweeps before it grows the heap.
  alignas(platform::cache_line) platform::Atomic<std::int64_t> heap_{0};
};

}  // namespace gmplab::gc
