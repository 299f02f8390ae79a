#pragma once

#include "scheduler/scheduler.hpp"

namespace gmplab::core {

/// Adds up what each P and thread has counted. Every M must have ended.
void gather_stats(Scheduler& s, Stats& stats);

/// Adds what the machine knows once it has stopped.
void add_machine_report(Stats& stats, const platform::Machine& machine);

}  // namespace gmplab::core
