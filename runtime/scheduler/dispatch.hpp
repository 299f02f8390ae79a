#pragma once

#include "scheduler/scheduler.hpp"

// The switches from one G to the next. There are three ways, and each makes the same decisions.
//
//   1. Through the M's own stack, as in Go. The G is off its stack before it is queued or its lock
//      is released, and the M searches for as long as it has to.
//   2. Straight to the next G, for a G that parks or yields while the next is at hand. It is queued
//      or its lock is released first, so another M may find it while this one is still on its
//      stack. That M waits until the frame is no longer `in_use`, and it waits on its own stack, so
//      that two Ms cannot wait for each other.
//   3. With no switch at all, when a G exits and the next has not started. That one takes over the
//      stack.

namespace gmplab::core {

/// An M's life, like Go's `schedule`: finds a G and runs it, until the run is over.
void run_gs(M& m, const Assignment& first);

// Both return when the running G runs again, perhaps on another M.

/// The first way.
void depart(M& m, const Departure& departure);
/// The second way where that is quick, and else the first. It is for `park`, `await_baton`, `yield`
/// and `step_back`.
void depart_directly(M& m, const Departure& departure);

}  // namespace gmplab::core
