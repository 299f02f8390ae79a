#pragma once

#include <algorithm>
#include <cstdint>
#include <gmplab/platform/prefetch.hpp>
#include <map>
#include <string>
#include <vector>

#include "platform/sim/model/layout.hpp"
#include "platform/sim/model/model.hpp"

namespace gmplab::sim {

/// The price of running on, or updating an atomic on, a stack that has lain unused. Each stack is a
/// page of its own, and their tops compete for the same sets of a cache, so a few thousand outgrow
/// it however little of them is in use. A stack is warm while its last core has brought in few
/// others. After that its age is the number that all the cores of that last-level cache have.
class StackAges {
 public:
  StackAges(const Layout& layout, const Model& model)
      : layout_(layout), model_(model), by_core_(layout.size()), by_cache_(layout.size()) {}

  /// The number of a stack that this CPU is the first to use. It is never 0.
  std::uint32_t add(int cpu) {
    bring_in(cpu);
    last_uses_.push_back(use_by(cpu));
    return last_uses_.size() - 1;
  }

  /// Whether this CPU was the last to use it, and no stack has come in since. Then `use` does
  /// nothing.
  bool is_latest(std::uint32_t stack, int cpu) const { return last_uses_[stack] == use_by(cpu); }

  void prefetch(std::uint32_t stack) const { platform::prefetch_on_host(&last_uses_[stack]); }

  Tick use(std::uint32_t stack, int cpu) {
    Use& last = last_uses_[stack];
    const Cpu& user = layout_[last.cpu];
    const bool warm = by_core_[user.core] - last.by_core < always_warm;
    const Tick age = by_cache_[user.cache] - last.by_cache;
    if (!warm || user.core != layout_[cpu].core) bring_in(cpu);
    last = use_by(cpu);
    if (warm) return 0;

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
    int cpu;
    std::uint32_t by_core;  // The counts of its core and its cache at the time.
    std::uint32_t by_cache;

    bool operator==(const Use&) const = default;
  };

  /// About what a first-level TLB holds. Going back to one of these pushes nothing out.
  static constexpr std::uint32_t always_warm = 64;

  void bring_in(int cpu) {
    ++by_core_[layout_[cpu].core];
    ++by_cache_[layout_[cpu].cache];
  }
  Use use_by(int cpu) const {
    return {cpu, by_core_[layout_[cpu].core], by_cache_[layout_[cpu].cache]};
  }

  const Layout& layout_;
  const Model& model_;
  // How many stacks each has brought in. The counts wrap, which differences survive.
  std::vector<std::uint32_t> by_core_;
  std::vector<std::uint32_t> by_cache_;
  std::vector<Use> last_uses_{1};  // By stack.
  Tick paid_ = 0;
};

}  // namespace gmplab::sim
