#pragma once

#include <algorithm>
#include <gmplab/policy/preempt.hpp>

namespace gmplab::core {

/// What is left of a P's time slice, under a preempt policy that sets slices at dispatch.
class TimeSlice {
 public:
  explicit TimeSlice(bool in_use) : in_use_(in_use) {}

  bool in_use() const { return in_use_; }
  /// A G from the next slot carries on the slice before it, unless that slice is spent: it has run
  /// out, or the P has been idle since.
  bool was_spent() const { return spent_; }
  void end() { spent_ = true; }

  void begin(const policy::Slice& slice) {
    end_ = slice.time == forever ? never : later(Clock::now(), slice.time);
    checkpoints_ = slice.checkpoints;
    work_step_ = slice.work_step;
    spent_ = false;
  }

  /// True if the slice is over.
  bool spend_checkpoint() {
    spent_ = spent_ || --checkpoints_ == 0 || (end_ != never && Clock::now() >= end_);
    return spent_;
  }

  /// How long `gmplab::work` may go on before its next checkpoint.
  Duration work_step(bool preemptible) const {
    if (end_ == never || !preemptible) return work_step_;
    return std::clamp(end_ - Clock::now(), Duration(0), work_step_);
  }

 private:
  bool in_use_;
  bool spent_ = true;
  Time end_ = never;
  std::int64_t checkpoints_ = 0;
  Duration work_step_ = forever;
};

}  // namespace gmplab::core
