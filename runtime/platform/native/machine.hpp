#pragma once

#include <gmplab/platform/machine.hpp>
#include <gmplab/topology.hpp>
#include <memory>

#include "platform/native/cgroup.hpp"

namespace gmplab::platform {

/// This host, within the limits of these control groups.
std::unique_ptr<Machine> open_host(CpuCgroups cgroups);

/// The topology of the machine that is inside `execute`.
const Topology& running_topology();

}  // namespace gmplab::platform
