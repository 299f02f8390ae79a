#pragma once

// Steps 12 and 13 of the search: how an M without a P waits. One such M at a time is the `Watcher`.

#include <optional>

#include "scheduler/scheduler.hpp"

namespace gmplab::core {

/// Returns a P for the M if one is waiting for a thread, or has a timer that is due. Otherwise the
/// M becomes the watcher if one is needed, and returns a P when a timer or the network has work.
/// If the result is empty, another thread will assign the M a P: call `sleep_until_assigned`.
std::optional<Assignment> watch_or_join_idle_ms(M& m);
Assignment sleep_until_assigned(M& m);

/// Makes sure that, if a P is idle, some M is awake at `when` to fire a timer.
void watch_for(Actor& actor, Time when);

}  // namespace gmplab::core
