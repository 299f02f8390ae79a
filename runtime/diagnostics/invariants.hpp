#pragma once

#include <optional>
#include <string>

#include "scheduler/scheduler.hpp"

namespace gmplab::core {

/// The first of the scheduler's invariants that does not hold. It takes no lock: every thread must
/// be blocked, asleep or computing in a G, which only a simulated machine can know.
std::optional<std::string> broken_invariant(Scheduler& s);

}  // namespace gmplab::core
