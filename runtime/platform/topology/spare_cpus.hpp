#pragma once

#include <gmplab/topology.hpp>
#include <optional>

namespace gmplab::platform {

/// The most Ps that a quota of this many CPUs can keep busy. As in Go, it is at least two.
double procs_within(double quota);

/// `Machine::reserve_outside`, for a machine that has only its own CPUs to give.
///
/// A generator spins, which would slow its SMT sibling, so each gets a whole core. There is one for
/// every two Ps, up to 8, while a core is left for each P and for sysmon. The first is worth more
/// than the others: it may take sysmon's core, or be a sibling if no core is free.
///
/// Spinning also spends a CPU quota, so further generators get only what the Ps leave of it. A run
/// with more Ps than its quota is a study of that quota, and gets no CPU: its generator sleeps.
CpuSet take_spare_cpus(const Topology& topology, CpuSet& cpus, int procs, bool may_shrink,
                       std::optional<double> quota);

}  // namespace gmplab::platform
