#pragma once

#include <string>

#include "scheduler/scheduler.hpp"

namespace gmplab::core {

/// Lists the Gs that hold a thread. It reads other threads' state without a lock, which is safe
/// enough in a stall: those threads have stood still for a long time, and the process is ending.
std::string describe_stuck_gs(const Scheduler& s);

/// Lists the Gs that are left, with what each waits for. No M may be running.
std::string describe_deadlock(const Scheduler& s);

}  // namespace gmplab::core
