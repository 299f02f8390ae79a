// Pins each P to one CPU, as close together as whole cores allow.
// It wins when Gs talk to each other, since few Ps share one cache and one node. It loses when they
// need cache capacity or memory bandwidth, and when another process wants the same CPUs.

#include "in_order.hpp"

namespace gmplab::policy {
namespace {

class Compact final : public PlacementPolicy {
 public:
  std::vector<CpuSet> place(const Topology& topology, const CpuSet& cpus, int procs) override {
    return pin_in_order(topology.compact_order(cpus), procs);
  }
};

const Register<Compact> registration(
    "compact", "One CPU for each P, filling one NUMA node's cores before the next");

}  // namespace
}  // namespace gmplab::policy
