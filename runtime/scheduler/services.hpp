#pragma once

#include "scheduler/scheduler.hpp"

// The search's dealings with the network poller and the collector. A run may have neither.

namespace gmplab::core {

// Each returns the run's one, which is `candidate` unless another thread was first.
Network& install(Scheduler& s, std::unique_ptr<Network> candidate);
Collector& install(Scheduler& s, std::unique_ptr<Collector> candidate);

}  // namespace gmplab::core
