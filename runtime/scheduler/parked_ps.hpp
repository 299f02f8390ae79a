#pragma once

// Taking a P out of service and putting it back, while the others go on.
//
// A P is out of service from the moment that it is asked to park. Its inbox is closed, and no
// wake-up counts on it. Its holder, if it has one, then gives its Gs to others and puts it on the
// list of parked Ps in place of the idle list. The thread that makes the ticks fires its timers.

#include <mutex>

#include "scheduler/scheduler.hpp"

namespace gmplab::core {

/// Shows that the caller has `Scheduler::service_lock`.
using HeldServiceLock = std::lock_guard<detail::Lock>;

// See `policy::Actions` for these two. The actor has no P.
bool park(Actor& actor, P& p, const HeldServiceLock& held);
bool grant(Actor& actor, P& p, const HeldServiceLock& held);

/// For an M that is about to give up a P that has been asked to park, and for that M afterwards.
void evict_gs(M& m);
void wake_others_for_parked_p(Actor& actor);

/// Works out each group's `serving` afresh. Only before the run, or with the world stopped.
void count_serving(Scheduler& s);

/// The earliest timer of a parked P, or `never`.
Time next_parked_timer(const Scheduler& s);
void fire_parked_timers(Actor& actor);

}  // namespace gmplab::core
