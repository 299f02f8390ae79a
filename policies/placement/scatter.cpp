// Pins each P to one CPU, as far apart as the machine allows.
// It wins when Gs need cache capacity or memory bandwidth, since even two Ps get two nodes' worth.
// It loses when they talk to each other: every steal and wake-up crosses the interconnect.

#include <gmplab/policy/placement.hpp>

namespace gmplab::policy {
namespace {

class Scatter final : public PlacementPolicy {
 public:
  std::vector<CpuSet> place(const Topology& topology, const CpuSet& cpus, int procs) override {
    const std::vector<int> order = topology.scatter_order(cpus);
    std::vector<CpuSet> sets(procs);
    for (int p = 0; p < procs; ++p) sets[p] = {order[p % order.size()]};
    return sets;
  }
};

const Register<Scatter> registration(
    "scatter", "One CPU for each P, taking NUMA nodes and their caches in turn");

}  // namespace
}  // namespace gmplab::policy
