#pragma once

#include <gmplab/topology.hpp>

namespace gmplab::platform {

/// The topology of the machine that is inside `execute`.
const Topology& running_topology();

}  // namespace gmplab::platform
