#pragma once

#include <gmplab/policy/placement.hpp>

namespace gmplab::policy {

/// One CPU for each P, from the start of `order` again once it is used up.
inline std::vector<CpuSet> pin_in_order(const std::vector<int>& order, int procs) {
  std::vector<CpuSet> sets(procs);
  for (int p = 0; p < procs; ++p) sets[p] = {order[p % order.size()]};
  return sets;
}

}  // namespace gmplab::policy
