#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "scheduler/scheduler.hpp"

// Moves Gs into and out of the queues. A function that takes only a P is for that P's holder.

namespace gmplab::core {

/// Queues a G where the queue policy says, and wakes an M if one is needed. Returns what it said.
policy::Place make_runnable(Actor& actor, G& g, policy::Reason reason);

/// Queues a G that a tick has taken from another queue.
void put_moved(Actor& actor, G& g, policy::Place place);

/// Wakes a parked G that the P is going to run at once, without a queue. Null stays null.
G* wake_to_run_now(P& p, Counter found, G* g);
/// Puts a G that was stopped with the world into the P's next slot, whatever the policy.
void resume_first(P& p, G& g);

G* take_next_slot(P& p);
/// Takes one G, or a batch of which the others go to the local queue.
G* take_shared(P& p, int index, bool batch);
/// The same for a caller that holds the queue's lock, which this releases. The queue is not empty.
G& take_shared(P& p, LockedQueue& queue, bool batch, std::unique_lock<detail::Lock>& held);
/// Moves the inbox to the local queue, as far as there is room.
void move_inbox(P& p);
inline void drain_inbox(P& p) {
  if (p.inbox.published_size() > 0) [[unlikely]] {
    move_inbox(p);
  }
}
/// Adds Gs taken from elsewhere to the local queue.
void keep_locally(P& p, std::span<policy::G* const> gs);
/// Empties the next slot and the local queue.
std::vector<policy::G*> take_queued_gs(P& p);
/// Leaves the P's Gs to other Ps.
void move_gs_to_overflow_queue(P& p);
/// Under `gm`, the queue's lock also guards the free Gs. Whoever holds it anyway trades with them.
void balance_free_gs(Actor& actor, const LockedQueue& queue);

// Any thread may call these.

/// One G from the P's local queue or inbox, or from a shared queue; or null.
policy::G* take_one_from(P& p);
policy::G* take_one_from(LockedQueue& queue);
/// Returns the Gs that were in it. Later ones go to another P.
std::vector<policy::G*> close_inbox(P& p);
void open_inbox(P& p);
/// Lets throttled queues show the Gs whose time has come.
void open_throttled_queues(Scheduler& s);

/// The Gs in the P's inbox, next slot and local queue.
int queued(const P& p);
/// The same, and the G that the P runs or whose blocking call holds it.
int backlog(const P& p);
/// Whether Gs wait in the P's own queues, or in a shared one that it is among the first to serve.
bool has_work(const P& p);
bool has_stealable(const P& p);

}  // namespace gmplab::core
