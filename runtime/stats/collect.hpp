#pragma once

#include "scheduler/scheduler.hpp"

namespace gmplab::core {

/// Sums what each P and thread counted. Every M has ended.
Stats collect(const Scheduler& s);

/// Adds what the machine knows once it has stopped.
void add_machine_report(Stats& stats, const platform::Machine& machine);

}  // namespace gmplab::core
