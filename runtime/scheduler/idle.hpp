#pragma once

// How a P goes idle, and how it comes back.

#include <optional>

#include "scheduler/scheduler.hpp"

namespace gmplab::core {

/// While the world is being stopped, the P stops instead. If it has been asked to, it parks.
void put_idle(P& p, const HeldIdleLock& held);
/// The member of the group that went idle last, or null.
P* take_idle(Scheduler& s, const Group& group, const HeldIdleLock& held);
/// The same, but the spin policy may choose another member. It is for waking an M.
P* take_idle_to_wake(Actor& actor, const Group& group, const HeldIdleLock& held);
/// False if this P is not idle.
bool take_idle(P& p, const HeldIdleLock& held);
/// An idle P for work that belongs to `wanted`, or null. As in Go, it is the P that went idle last,
/// taken from the smallest group of `wanted` that has one. `wanted` itself goes first only where Ps
/// cannot stand in for each other: if they are pinned, or if no other P can take its Gs.
P* take_idle_near(P& wanted, const HeldIdleLock& held);

/// Makes the calling M the holder of a P that it has been given, and moves it to the P's CPUs.
void acquire(M& m, P& p);
/// Notes which CPU the P's holder is on.
inline void update_cpu(P& p) {
  const int cpu = platform::current_cpu();
  if (cpu != p.cpu.peek()) [[unlikely]] {
    p.cpu.store(cpu, std::memory_order_relaxed);
    p.node = p.scheduler.node_of_cpu(cpu);
  }
}

/// Steps 2 and 3 of the wake-up protocol, for whoever has just made `p` idle. If there is work that
/// no other M is sure to find, this takes the P back. If somebody else has taken the P by then, it
/// wakes an M for the work instead.
std::optional<Assignment> look_again(Actor& actor, P& p, bool was_spinning);

}  // namespace gmplab::core
