#pragma once

#include "scheduler/scheduler.hpp"

// Each P has a heap of timers. It fires them as it looks for work; so do thieves, and the one idle
// M that sleeps until the earliest. There is no timer thread.

namespace gmplab::core {

// For the P's holder.

void arm_timer(P& p, detail::TimerNode& timer, Time when);
void fire_own_timers(P& p);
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

/// For whoever leaves a P idle, or stops watching, with no M on its way to watch the timers.
void watch_remaining_timers(Actor& actor);

/// False if the timer has fired, or has been stopped already.
bool disarm_timer(Scheduler& s, detail::TimerNode& timer);

}  // namespace gmplab::core
