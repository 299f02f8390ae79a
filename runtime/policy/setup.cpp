#include <algorithm>
#include <gmplab/policy/policy.hpp>

namespace gmplab::policy {

int Setup::pinned_node(int p) const {
  if (topology.nodes() == 1) return 0;
  if (placement.empty()) return none;
  const int node = topology.find(placement[p].front())->node;
  const auto on_node = [&](int cpu) { return topology.find(cpu)->node == node; };
  return std::all_of(placement[p].begin(), placement[p].end(), on_node) ? node : none;
}

}  // namespace gmplab::policy
