#pragma once

#include "scheduler/scheduler.hpp"

// Each P has a heap of timers, and fires those that are due whenever it looks for work. Thieves and
// the `Watcher` fire the timers of other Ps too. There is no timer thread.

namespace gmplab::core {

// For the P's holder.

void arm_timer(P& p, detail::TimerNode& timer, Time when);
/// Fires the due timers of this P, and of the retired Ps that it looks after.
void fire_own_and_retired_timers(P& p);
/// The same, but quick if there are no timers. Only the holder arms any, so none can be missed.
inline void fire_own_timers(P& p) {
  const Scheduler& s = p.scheduler;
  if (p.earliest_timer.peek() != never || s.procs() != s.most_procs) [[unlikely]] {
    fire_own_and_retired_timers(p);
  }
}
/// Fires every P's timers that are due, as if `p` had woken their Gs. True if there were any.
bool fire_all_timers(P& p);
/// As the P goes idle: lets others skip its heap if that is empty.
void forget_timers_if_none(P& p);

// For any thread.

struct NextTimer {
  Time when = never;
  P* owner = nullptr;
};
NextTimer next_timer(Scheduler& s);

/// Finds the remaining timers a watcher. It is for a thread that leaves a P idle or stops watching,
/// and is not going to watch them itself.
void watch_remaining_timers(Actor& actor);

/// Fires the timers of `owner` that are due.
void fire_timers_of(Actor& firer, P& owner);

/// False if the timer has fired, or has been stopped already.
bool disarm_timer(Scheduler& s, detail::TimerNode& timer);

}  // namespace gmplab::core
