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

/// The price of using a G's stack that has not been used for a while. Each stack has its own page,
/// and their tops compete for the same cache sets, so a few thousand stacks outgrow any cache. A
/// stack costs nothing while its last core has used few others since. After that, its price grows
/// with the number of stacks that have passed through that core's last-level cache.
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

  /// A stack is warm until its core has used this many others: about what a first-level TLB holds.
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
  // How many stacks each core and cache has brought in. Only differences matter, so they may wrap.
  std::vector<std::uint32_t> by_core_;
  std::vector<std::uint32_t> by_cache_;
  std::vector<Use> last_uses_{1};  // By stack.
  Tick paid_ = 0;
};

}  // namespace gmplab::sim
