#pragma once

#include <gmplab/policy/registry.hpp>

namespace gmplab::policy {

/// Decides when a running G is asked to stop. It does so at its next checkpoint.
class PreemptPolicy : public Policy {
 public:
  static constexpr Kind kind = Kind::preempt;

  /// Asked before the run: the longest that sysmon may sleep while a P is busy.
  virtual Duration sysmon_sleep_limit() const { return forever; }

  /// Whether a time slice is over that sysmon has watched for this long. Asked only if some policy
  /// `needs_sysmon`.
  virtual bool expired(const View& /*view*/, int /*p*/, Duration /*seen_for*/) { return false; }
};

}  // namespace gmplab::policy
