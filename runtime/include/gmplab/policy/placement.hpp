#pragma once

#include <gmplab/policy/registry.hpp>
#include <gmplab/topology.hpp>
#include <vector>

namespace gmplab::policy {

/// Decides which CPUs each P gets. An M takes the binding of the P that it holds.
class PlacementPolicy : public Policy {
 public:
  static constexpr Kind kind = Kind::placement;

  /// Asked once, before the run: a part of `cpus` for each of the Ps, of which there may be more
  /// than CPUs. No sets at all leave the Ps unpinned.
  virtual std::vector<CpuSet> place(const Topology& /*topology*/, const CpuSet& /*cpus*/,
                                    int /*procs*/) {
    return {};
  }
};

}  // namespace gmplab::policy
