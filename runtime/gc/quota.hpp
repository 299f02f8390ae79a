#pragma once

#include <cmath>

namespace gmplab::gc {

/// The mark workers that one cycle gets.
struct Quota {
  /// Go's rule. `share` of the Ps is rounded to whole ones, unless that is off by more than 30%.
  static Quota of(int procs, double share, bool idle_marking, bool forced) {
    constexpr double tolerance = 0.3;
    const double wanted = procs * share;
    Quota quota{.dedicated = static_cast<int>(std::lround(wanted))};
    if (std::abs(quota.dedicated / wanted - 1) > tolerance) {
      quota.dedicated = static_cast<int>(wanted);
      quota.fractional = (wanted - quota.dedicated) / procs;
    }
    // A cycle that nobody waits for should not wake a whole idle machine.
    const int unhurried = quota.dedicated == 0 ? 1 : 0;
    if (idle_marking) quota.idle = forced ? unhurried : procs - quota.dedicated;
    return quota;
  }

  /// Ps that do nothing but mark.
  int dedicated = 0;
  /// The share of each P's time that makes up the rest.
  double fractional = 0;
  /// The most Ps that may mark because they have nothing else to do.
  int idle = 0;
};

}  // namespace gmplab::gc
