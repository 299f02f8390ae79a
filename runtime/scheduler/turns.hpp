#pragma once

#include "scheduler/scheduler.hpp"

// The books on a G's turn on a P: its state and time slice, the counters, the trace, and the
// policies that listen. Only the P's holder may call these.

namespace gmplab::core {

/// Begins the G's time slice, unless it carries on another's, and counts it as running.
void dispatch(P& p, Found found);
/// Asks the preempt policy for the length of the P's next slice, if it is one that sets slices.
inline void begin_slice(P& p, G& g) {
  if (!p.slice.in_use()) return;
  p.slice.begin(p.scheduler.policies.preempt->slice(p.view(Counter::hook_preempt_slice), g));
}

/// Begins a G's turn in the P's timesheet and its log.
[[gnu::always_inline]] inline void begin_turn(P& p, const G& g, Event::Kind how) {
  p.timesheet.turn_to(g.activity);
  if (p.log.on()) p.log.note({.kind = how, .g = g.id}, p.timesheet.since());
}

// For these three, the caller has already told the timesheet.

void end_turn(P& p, G& g, policy::Stop why);
void end_turn_to_wait(P& p, G& g);
void end_last_turn(P& p, G& g);

/// These record that a G begins or ceases to run without a switch, as around a blocking call.
void note_run(P& p, G& g);
void note_stop(P& p, G& g, policy::Stop why);

}  // namespace gmplab::core
