#pragma once

#include <gmplab/topology.hpp>
#include <vector>

namespace gmplab::sim {

/// The machine's CPUs, indexed from 0 without gaps. The last is the extra one for outside threads:
/// no topology lists it, and it is at `Distance::node` from every other.
class Layout {
 public:
  /// The number that the extra CPU has on a machine of this shape.
  static int outside_id(const Topology& topology);

  explicit Layout(const Topology& topology);

  int size() const { return static_cast<int>(cpus_.size()); }
  int outside() const { return size() - 1; }
  const Cpu& operator[](int index) const { return cpus_[index]; }
  Distance distance(int from, int to) const { return distances_[from * cpus_.size() + to]; }

  /// The indices of those CPUs of `set` that exist, in rising order.
  std::vector<int> indices(const CpuSet& set) const;
  CpuSet ids(const std::vector<int>& indices) const;

 private:
  std::vector<Cpu> cpus_;
  std::vector<Distance> distances_;
};

}  // namespace gmplab::sim
