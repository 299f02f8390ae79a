#pragma once

#include <algorithm>

#include "platform/sim/simulation.hpp"

namespace gmplab::sim {

inline Tick tick(Time time) { return time.time_since_epoch().count(); }

/// Begins a system call, which empties the store buffer and takes `cost`.
inline Fiber& enter_kernel(Simulation& machine, Tick cost) {
  Fiber& caller = machine.enter();
  machine.drain();
  machine.spend(cost);
  return caller;
}

/// The cost of a system call that may sleep until `deadline`.
inline Tick cost_of_wait(const Simulation& machine, Time deadline) {
  return machine.model.kernel.call + (deadline == never ? 0 : machine.model.kernel.timer);
}

/// Whether a wait returns without sleeping, for a caller that has paid `cost_of_wait`. The kernel
/// checks the deadline before it sets a timer, so one that has passed since does not count.
inline bool was_overdue(const Simulation& machine, Tick deadline) {
  return deadline <= machine.now() - machine.model.kernel.timer;
}

/// When a thread that asked to sleep until `deadline` becomes runnable.
inline Tick timer_expiry(Simulation& machine, Tick deadline, Tick slack) {
  if (deadline == no_tick) return deadline;
  return after(std::max(deadline, machine.now()),
               slack + machine.model.kernel.timer_latency + machine.chance.timer_lateness());
}

}  // namespace gmplab::sim
