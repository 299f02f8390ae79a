#pragma once

#include <optional>

#include "scheduler/scheduler.hpp"

// The scheduler's dealings with the network poller and the collector. A run may have neither.

namespace gmplab::core {

// Each returns the run's one, which is `candidate` unless another thread was first.
Network& install(Scheduler& s, std::unique_ptr<Network> candidate);
Collector& install(Scheduler& s, std::unique_ptr<Collector> candidate);

// Steps of the search, for the P's holder. A G that they return is ready to run.

G* due_mark_worker(P& p);
G* idle_mark_worker(P& p);
void wake_finalizer(P& p);
/// True if it found Gs, which `take_polled` must then be given.
bool poll_network(P& p);
/// Queues the P's polled Gs, but for the first if the policy lets the P run it.
G* take_polled(P& p, Counter found);
/// The same for the Gs that the M polled before it had a P.
G* take_over_polled(M& m);
/// For an M that has stopped watching: under `poller.relay`, wakes another to take its place.
void relay_poller(P& p);

// For an M without a P.

/// Follows `look_again`: a P near the one that was given up, if an idle mark worker could use it.
std::optional<Assignment> look_again_for_marking(Actor& actor, P& p);
/// Returns at `deadline`, when the M's bell rings or when it has polled Gs; or else early.
void wait_as_watcher(M& m, Time deadline);
void queue_polled(Actor& actor);

// For sysmon.

/// When `attend_services` will next have something to do.
Time next_service(Scheduler& s, Time now, bool all_idle);
/// Polls the network if nobody has for long, and forces a collection that is overdue.
void attend_services(Actor& sysmon, Time now);

// For any thread.

bool waits_for_network(const Scheduler& s);
bool has_mark_work(const Scheduler& s);

}  // namespace gmplab::core
