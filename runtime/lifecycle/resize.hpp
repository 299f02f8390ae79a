#pragma once

#include "scheduler/scheduler.hpp"

namespace gmplab::core {

/// Takes a P that the caller holds out of the run, and returns the Gs that were queued on it.
std::vector<policy::G*> retire(P& p);

}  // namespace gmplab::core
