#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "platform/sim/model/layout.hpp"
#include "platform/sim/model/model.hpp"

namespace gmplab::sim {

/// The price of changing the address space that all threads share. Each change updates the same few
/// lines of the kernel's, its locks, counts and page tables, and they come from the CPU that made
/// the change before. Nobody waits for one of those locks.
class PageFaults {
 public:
  PageFaults(const Layout& layout, const Model& model) : layout_(layout), model_(model) {}

  Tick fresh_page(int cpu) { return model_.price(platform::Cost::fresh_page) + fetch(cpu, 1); }
  /// Two changes: its guard and its first page.
  Tick fresh_stack(int cpu) { return model_.price(platform::Cost::fresh_stack) + fetch(cpu, 2); }

  void report(std::map<std::string, std::uint64_t>& counters) const {
    counters["machine_fault_sharing_ns"] = paid_;
  }

 private:
  static constexpr int nobody = -1;

  Tick fetch(int cpu, int changes) {
    const int last = std::exchange(last_cpu_, cpu);
    if (last == nobody || last == cpu) return 0;
    const Tick price =
        model_.latency(layout_.distance(cpu, last)) * model_.kernel.fault_lines * changes;
    paid_ += price;
    return price;
  }

  const Layout& layout_;
  const Model& model_;
  int last_cpu_ = nobody;
  Tick paid_ = 0;
};

}  // namespace gmplab::sim
