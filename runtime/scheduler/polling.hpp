#pragma once

// The scheduler's dealings with the network poller, which a run may not have.

#include "scheduler/scheduler.hpp"

namespace gmplab::core {

/// Returns the run's poller, which is `candidate` unless another thread was first.
Network& install(Scheduler& s, std::unique_ptr<Network> candidate);
/// Whether some G is parked on a socket or pipe. Any thread may ask.
bool waits_for_network(const Scheduler& s);

// For a P's holder.

/// Polls without waiting. True if it found Gs, and the caller must then call `take_polled`.
bool poll_network(P& p);
/// Returns the first of the P's polled Gs if the queue policy lets the P run it, and queues the
/// rest.
G* take_polled(P& p, Counter found);
/// The same for the Gs that the M polled before it had a P.
G* take_over_polled(M& m);
/// For an M that has stopped watching: under `poller.relay`, wakes another to take its place.
void relay_poller(P& p);

// For an M without a P.

/// Returns at `deadline`, when the M's bell rings, or when it has polled Gs. It may return early.
void wait_as_watcher(M& m, Time deadline);
void queue_polled(Actor& actor);

// For sysmon, which polls when every M has been too busy to.

Time next_sysmon_poll(const Scheduler& s, Time now);
void poll_if_neglected(Actor& sysmon, Time now);

}  // namespace gmplab::core
