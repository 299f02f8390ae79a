#pragma once

#include <array>
#include <cstdint>
#include <gmplab/platform/memory.hpp>
#include <map>
#include <string>
#include <vector>

#include "platform/sim/memory/line_table.hpp"
#include "platform/sim/model/chance.hpp"
#include "platform/sim/model/layout.hpp"
#include "platform/sim/model/model.hpp"

namespace gmplab::sim {

using platform::Access;

/// Cache coherence: which CPUs hold each line, and how long it takes to bring it to another.
///
/// A miss has two steps. `request` joins the line's queue and says when the line will arrive;
/// `deliver`, at that time, hands it over. In between the old holders go on hitting, as on real
/// hardware, where a short critical section often ends before a rival has taken the lock's line.
/// Writes are served one at a time. Reads wait for the writes ahead of them but not for each
/// other. Here a line stays until another CPU writes it; `Evictions` adds a capacity.
class Caches {
 public:
  Caches(const Layout& layout, const Model& model, Chance& chance);

  /// Memory that nobody has used in this run belongs to the first CPU that asks.
  bool hits(Line& line, int cpu, Access access) const {
    if (line.owner == Line::nobody) line.renew(cpu);
    if (!line.shared) return line.owner == cpu;
    return access == Access::read && (line.owner == cpu || has_copy(line, cpu));
  }

  /// Whether `cpu` is one of several that hold the line, and nobody has asked for it.
  bool shares(const Line& line, int cpu) const {
    return line.shared && line.in_flight == 0 && (line.owner == cpu || has_copy(line, cpu));
  }

  Tick request(Line& line, int cpu, Access access, Tick now);
  void deliver(Line& line, int cpu, Access access);

  void report(std::map<std::string, std::uint64_t>& counters) const;

 private:
  using Word = std::uint64_t;
  static constexpr int word_bits = 64;

  bool has_copy(const Line& line, int cpu) const {
    return ((readers_[line.readers + cpu / word_bits] >> (cpu % word_bits)) & 1U) != 0;
  }
  /// Whether a CPU at exactly this distance from `cpu`, and not `cpu` itself, has read the line.
  bool has_reader(const Line& line, int cpu, std::size_t distance) const;
  Distance nearest_holder(const Line& line, int cpu) const;
  Distance farthest_holder(const Line& line, int cpu) const;

  const Layout& layout_;
  const Model& model_;
  Chance& chance_;
  std::size_t words_;          // In one set of CPUs.
  std::vector<Word> readers_;  // The lines' sets, end to end.
  std::vector<Word> rings_;    // For each CPU and distance, the set of CPUs that far from it.
  std::array<std::uint64_t, distance_count> misses_{};
  Tick queued_ = 0;
};

}  // namespace gmplab::sim
