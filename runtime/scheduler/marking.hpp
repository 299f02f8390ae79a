#pragma once

// The scheduler's dealings with the garbage collector, which a run may not have.

#include <optional>

#include "scheduler/scheduler.hpp"

namespace gmplab::core {

/// Returns the run's collector, which is `candidate` unless another thread was first.
Collector& install(Scheduler& s, std::unique_ptr<Collector> candidate);
/// Any thread may ask.
bool has_mark_work(const Scheduler& s);

// Steps 2, 4, 8 and 11 of the search. A G that they return is ready to run.

G* due_mark_worker(P& p);
void wake_finalizer(P& p);
G* idle_mark_worker(P& p);
/// For an M that has just given up `p`: an idle P, if an idle mark worker could use one.
std::optional<Assignment> look_again_for_marking(Actor& actor, P& p);

}  // namespace gmplab::core
