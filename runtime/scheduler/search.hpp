#pragma once

#include "scheduler/scheduler.hpp"

namespace gmplab::core {

struct Found {
  explicit operator bool() const { return g != nullptr; }

  G* g = nullptr;
  /// A G from the next slot carries on its waker's time slice.
  bool inherits_slice = false;
};

/// Finds the M a G to run and a P to run it on, and sleeps while there is none. Empty once the run
/// is over. Called on the M's own stack.
Found find_work(M& m);

/// Has an M without a P take up what it was given. The result is the assigned G, if any.
Found take_up(M& m, const Assignment& assignment);

}  // namespace gmplab::core
