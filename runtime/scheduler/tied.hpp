#pragma once

// Gs that are tied to their threads.
//
// Most Gs are off their stacks while they wait, so whichever M finds one can run it. Two kinds can
// only go on where they are: a G that has called `lock_os_thread`, and a *displaced* one, which
// sysmon has stopped by force in the middle of its own code. Such a G waits in the usual queues.
// But the M that picks it does not run it. It passes its P to the G's M, and goes to sleep itself.
// Shiina et al. (PPoPP 2021) call this the switching of kernel threads.
//
// A displaced G's thread may be in a signal handler, where it can do nothing but wait. So the giver
// does all that a dispatch needs, and the G simply goes on. Its M takes up the P only at the G's
// next call of the runtime. `M::claim` goes through these steps:
//
//     a locked G departs:           none -> waits -> granted -> none
//     a G that computes is forced:  none -> held -> granted -> none
//     a G that sleeps is forced:    none -> held -> loose -> waits or held -> granted -> none

#include "scheduler/scheduler.hpp"

namespace gmplab::core {

/// For an M that has picked a tied G: gives its P to that G's M. The caller then has no P.
void pass_p(M& m, M& tied);

// For the M of a locked G that has just departed, and has not ended.

/// Must come before other Ms can find the G.
void expect_p(M& m);
/// Hands off the M's P, and sleeps until the G has been picked again. False if the run is over.
bool sleep_until_granted(M& m);

/// Unties a locked G.
void unlock_thread(M& m, G& g);

/// For sysmon, once the run is over: lets every M go on that waits for a P.
void release_tied_ms(Scheduler& s);

}  // namespace gmplab::core
