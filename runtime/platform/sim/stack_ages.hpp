#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "platform/sim/layout.hpp"
#include "platform/sim/model.hpp"

namespace gmplab::sim {

/// The price of running on, or updating an atomic on, a stack that has lain unused. Each stack is a
/// page of its own, far from the next, so a few thousand outgrow a core's TLB and caches however
/// little of them is in use. A stack's age is the number of others that its last core has brought
/// in since.
class StackAges {
 public:
  StackAges(const Layout& layout, const Model& model)
      : layout_(layout), model_(model), brought_in_(layout.size()) {}

  /// The number of a stack that this CPU is the first to use. It is never 0.
  std::uint32_t add(int cpu) {
    const int core = layout_[cpu].core;
    last_uses_.push_back({core, ++brought_in_[core]});
    return last_uses_.size() - 1;
  }

  Tick use(std::uint32_t stack, int cpu) {
    Use& last = last_uses_[stack];
    const int core = layout_[cpu].core;
    const Tick age = brought_in_[last.core] - last.brought_in;
    if (age >= always_warm || last.core != core) ++brought_in_[core];
    last = {core, brought_in_[core]};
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
  struct Use {
    int core;
    std::uint32_t brought_in;  // That core's count at the time.
  };

  /// About what a first-level TLB holds. Going back to one of these pushes nothing out.
  static constexpr Tick always_warm = 64;

  const Layout& layout_;
  const Model& model_;
  std::vector<std::uint32_t> brought_in_;  // By core. They wrap, which differences survive.
  std::vector<Use> last_uses_{1};          // By stack.
  Tick paid_ = 0;
};

}  // namespace gmplab::sim
