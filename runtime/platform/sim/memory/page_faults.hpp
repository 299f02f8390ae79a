#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "platform/sim/model/layout.hpp"
#include "platform/sim/model/model.hpp"

namespace gmplab::sim {

/// The price of page faults. Each one updates the same few cache lines of the kernel (locks, counts
/// and page tables), and has to fetch them from the CPU that had the previous fault. Waiting for
/// the kernel's locks is not modelled.
class PageFaults {
 public:
  PageFaults(const Layout& layout, const Model& model) : layout_(layout), model_(model) {}

  /// The time of a fault on `cpu`. `kind` is `fresh_page` or `fresh_stack`.
  Tick take(platform::Cost kind, int cpu) {
    const int changes = kind == platform::Cost::fresh_stack ? 2 : 1;  // A stack has a guard too.
    const int last = std::exchange(last_cpu_, cpu);
    if (last == nobody || last == cpu) return model_.price(kind);
    const Tick sharing =
        model_.latency(layout_.distance(cpu, last)) * model_.kernel.fault_lines * changes;
    paid_ += sharing;
    return model_.price(kind) + sharing;
  }

  void report(std::map<std::string, std::uint64_t>& counters) const {
    counters["machine_fault_sharing_ns"] = paid_;
  }

 private:
  static constexpr int nobody = -1;

  const Layout& layout_;
  const Model& model_;
  int last_cpu_ = nobody;
  Tick paid_ = 0;
};

}  // namespace gmplab::sim
