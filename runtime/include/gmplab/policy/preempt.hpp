#pragma once

#include <gmplab/policy/registry.hpp>

namespace gmplab::policy {

/// A time slice that is fixed as it begins, and that the G's own checkpoints enforce.
struct Slice {
  Duration time = forever;
  /// How many checkpoints the slice lasts; 0 for any number.
  std::int64_t checkpoints = 0;
  /// How much of `gmplab::work` lies between two checkpoints.
  Duration work_step = forever;
};

/// Decides when a running G is asked to stop. It does so at its next checkpoint.
class PreemptPolicy : public Policy {
 public:
  static constexpr Kind kind = Kind::preempt;

  /// Asked before the run: the longest that sysmon may sleep while a P is busy.
  virtual Duration sysmon_sleep_limit() const { return forever; }

  /// Asked before the run: how long a G may go on with no checkpoint once it has been asked to
  /// stop, before sysmon takes its P by force.
  virtual Duration force_after() const { return forever; }

  /// Asked before the run: whether to ask for each `slice`.
  virtual bool sets_slices() const { return false; }

  /// As a P begins a slice with this G. A G from the next slot carries on its waker's.
  virtual Slice slice(const View& /*view*/, G& /*g*/) { return {}; }
  /// Whether a time slice is over that sysmon has watched for this long. Asked only if some policy
  /// `needs_sysmon`.
  virtual bool expired(const View& /*view*/, int /*p*/, Duration /*seen_for*/) { return false; }
};

}  // namespace gmplab::policy
