#pragma once

#include <gmplab/topology.hpp>
#include <map>
#include <string>

namespace gmplab::platform {

/// `compiler`, `flags`, `kernel`, `cpu` and `transparent_hugepages`, and the `governor` of these
/// CPUs. What the host does not tell is "unknown".
std::map<std::string, std::string> host_facts(const CpuSet& cpus);

}  // namespace gmplab::platform
