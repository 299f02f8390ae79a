#pragma once

#include <functional>
#include <gmplab/random.hpp>
#include <gmplab/time.hpp>
#include <string>
#include <vector>

namespace gmplab::check {

/// A program that gives a scheduler every chance to leave a G waiting. It runs without the tester's
/// delays, so that times mean something. Its Gs share one host thread, so they may share plain
/// data.
struct Progress {
  std::string name;
  /// Whether it needs Ps to spare, rather than Ps that are all taken.
  bool needs_spare_ps;
  /// Ends the trial itself, with the G's wait in the result. `turn` is well within a time slice.
  std::function<void(Random random, Duration turn)> root;
  /// The others last long, and so space the policies' ticks by a tenth of a turn at least.
  bool needs_exact_ticks = false;
};

/// One G has to get a P while rivals keep coming.
std::vector<Progress> starvation_scenarios();
/// There is a G for each P, and none of them gives its P up.
std::vector<Progress> idleness_scenarios();
/// Every P is in a blocking call that waits for a queued G.
std::vector<Progress> blocking_scenarios();
/// Gs reach no checkpoint, or are stopped for no reason.
std::vector<Progress> stopping_scenarios();

}  // namespace gmplab::check
