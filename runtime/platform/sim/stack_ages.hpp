#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "platform/sim/layout.hpp"
#include "platform/sim/line_table.hpp"
#include "platform/sim/model.hpp"

namespace gmplab::sim {

/// The price of running on a stack that has not been used for a while. Each stack is a page of its
/// own, far from the next, so a few thousand outgrow a core's TLB and caches however little of them
/// is in use. A stack's age is the number of others that its last core has brought in since.
class StackAges {
 public:
  StackAges(const Layout& layout, const Model& model)
      : layout_(layout), model_(model), brought_in_(layout.size()) {}

  /// `last_user` is the CPU that left `stamp` on the stack, or nobody if the stack is new.
  Tick use(std::uint32_t& stamp, int last_user, int cpu) {
    const int core = layout_[cpu].core;
    const bool is_new = last_user == Line::nobody;
    const Tick age = is_new ? 0 : brought_in_[layout_[last_user].core] - stamp;
    if (is_new || age >= always_warm || layout_[last_user].core != core) ++brought_in_[core];
    stamp = brought_in_[core];
    if (age < always_warm) return 0;

    const Tick reach = model_.memory.stack_reach;
    const Tick price = model_.memory.cold_stack * std::min(age, reach) / reach;
    paid_ += price;
    return price;
  }

  void report(std::map<std::string, std::uint64_t>& counters) const {
    counters["machine_cold_stack_ns"] = paid_;
  }

 private:
  /// About what a first-level TLB holds. Going back to one of these pushes nothing out.
  static constexpr Tick always_warm = 64;

  const Layout& layout_;
  const Model& model_;
  std::vector<std::uint32_t> brought_in_;  // By core. They wrap, which differences survive.
  Tick paid_ = 0;
};

}  // namespace gmplab::sim
