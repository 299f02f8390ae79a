#pragma once

// Waking and starting Ms. They are made on demand or before the run, and end only with the run.

#include "scheduler/scheduler.hpp"

namespace gmplab::core {

/// Gives the assignment to an idle M or to a new one. If there is neither, the P waits for an M.
/// The lock is released before any call of the kernel.
void start_m(Actor& actor, Assignment assignment, HeldIdleLock held);
/// Puts the thread of an M that has been assigned a P on that P's CPUs, so that it wakes there.
void move_thread_to_p(Actor& actor, M& m);
/// For sysmon, before the first G: starts an M for each P, as far as the policy and the machine
/// allow. Returns once they are all asleep.
void start_idle_ms(Scheduler& s);
/// For sysmon, before it ties an M: sees to it that another is idle, so that this P can go on.
/// False if none is, and none can be started.
bool keep_spare_m(Actor& sysmon, const P& p);
/// For sysmon: tries again to start threads for the Ps that wait. True if the machine refuses one.
bool retry_refused_threads(Actor& sysmon);

/// Sets a bit of the M's bell, and wakes the M if it sleeps on the bell.
void ring(M& m, std::uint32_t bit);
/// The same for the watcher, which may be waiting in the poller instead.
void ring_watcher(M& m, std::uint32_t bit);

/// Ends the run, unless it has ended already: Gs stop at their next checkpoint, and Ms exit.
void stop_run(Scheduler& s, HeldIdleLock held);

}  // namespace gmplab::core
