#pragma once

#include <gmplab/platform/thread.hpp>

#include "scheduler/scheduler.hpp"

namespace gmplab::core {

/// A thread that does nothing but make the policies' ticks, and spins in between. It is part of the
/// run, so its CPU time counts.
///
/// It has a CPU of the run that no P needs. If there is none, it takes that of the last P, which
/// stays parked. If that cannot be either, as on one CPU, sysmon makes the ticks and the run is
/// flagged.
class Dispatcher {
 public:
  /// Call this before the first G. It does nothing unless a policy asks for a dispatcher.
  void start(Scheduler& s);
  /// Once the run is over.
  void join() { thread_.join(); }

 private:
  platform::Thread thread_;
};

}  // namespace gmplab::core
