#include "platform/sim/model/layout.hpp"

#include <algorithm>

namespace gmplab::sim {

int Layout::outside_id(const Topology& topology) { return topology.cpu_set().back() + 1; }

Layout::Layout(const Topology& topology) : cpus_(topology.cpus()) {
  const int apart = size();  // No core or cache has this index.
  cpus_.push_back({.id = outside_id(topology), .core = apart, .cache = apart});
  for (const Cpu& from : cpus_) {
    for (const Cpu& to : cpus_) {
      distances_.push_back(from.id == to.id ? Distance::core : topology.distance(from.id, to.id));
    }
  }
}

std::vector<int> Layout::indices(const CpuSet& set) const {
  std::vector<int> found;
  for (int index = 0; index < size(); ++index) {
    if (std::binary_search(set.begin(), set.end(), cpus_[index].id)) found.push_back(index);
  }
  return found;
}

CpuSet Layout::ids(const std::vector<int>& indices) const {
  CpuSet set;
  for (const int index : indices) set.push_back(cpus_[index].id);
  std::sort(set.begin(), set.end());
  return set;
}

}  // namespace gmplab::sim
