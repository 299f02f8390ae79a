#pragma once

#include <gmplab/topology.hpp>
#include <string>

// Topologies from hwloc. Each function throws BadInput.

namespace gmplab::platform {

/// The most CPUs that a file or a string may describe.
inline constexpr int max_described_cpus = 1024;

/// The CPUs of this host that the calling thread may use, whatever hwloc's environment says.
Topology load_host();
/// The machine in a file written by `lstopo FILE.xml`.
Topology load_xml(const std::string& path);
/// The machine in a string such as "package:2 numa:1 l3:1 core:8 pu:2".
Topology load_synthetic(const std::string& text);

}  // namespace gmplab::platform
