#include <algorithm>
#include <gmplab/topology.hpp>
#include <map>
#include <tuple>
#include <utility>

namespace gmplab {
namespace {

/// Renames the values of one field 0, 1, 2... as they first appear, and counts them.
int renumber(std::vector<Cpu>& cpus, int Cpu::*field) {
  std::map<int, int> names;
  for (Cpu& cpu : cpus) {
    cpu.*field = names.try_emplace(cpu.*field, static_cast<int>(names.size())).first->second;
  }
  return static_cast<int>(names.size());
}

/// A CPU that is being put in order.
struct RankedCpu {
  Cpu cpu;
  int sibling = 0;  // 0 for the first allowed thread of its core.
  int turn = 0;
};

std::vector<RankedCpu> ranked_within(const std::vector<Cpu>& cpus, const CpuSet& within) {
  std::vector<RankedCpu> ranked;
  std::map<int, int> seen_on_core;
  for (const Cpu& cpu : cpus) {
    if (std::binary_search(within.begin(), within.end(), cpu.id)) {
      ranked.push_back({cpu, seen_on_core[cpu.core]++});
    }
  }
  return ranked;
}

void sort_by_turn(std::vector<RankedCpu>& ranked) {
  std::stable_sort(ranked.begin(), ranked.end(), [](const RankedCpu& a, const RankedCpu& b) {
    return std::tie(a.sibling, a.turn, a.cpu.node) < std::tie(b.sibling, b.turn, b.cpu.node);
  });
}

/// Reorders the CPUs so that the groups named by `field` take turns.
void interleave(std::vector<RankedCpu>& ranked, int Cpu::*field) {
  std::map<std::pair<int, int>, int> turns;
  for (RankedCpu& each : ranked) each.turn = turns[{each.sibling, each.cpu.*field}]++;
  sort_by_turn(ranked);
}

std::vector<int> ids_of(const std::vector<RankedCpu>& ranked) {
  std::vector<int> ids;
  ids.reserve(ranked.size());
  for (const RankedCpu& each : ranked) ids.push_back(each.cpu.id);
  return ids;
}

}  // namespace

Topology::Topology(std::vector<Cpu> cpus)
    : cpus_(std::move(cpus)),
      cores_(renumber(cpus_, &Cpu::core)),
      nodes_(renumber(cpus_, &Cpu::node)) {
  renumber(cpus_, &Cpu::cache);
  renumber(cpus_, &Cpu::package);
  for (std::size_t position = 0; position < cpus_.size(); ++position) {
    const auto id = static_cast<std::size_t>(cpus_[position].id);
    if (id >= index_.size()) index_.resize(id + 1, -1);
    index_[id] = static_cast<int>(position);
  }
}

CpuSet Topology::cpu_set() const {
  CpuSet set;
  set.reserve(cpus_.size());
  for (const Cpu& cpu : cpus_) set.push_back(cpu.id);
  std::sort(set.begin(), set.end());
  return set;
}

std::vector<int> Topology::compact_order(const CpuSet& within) const {
  std::vector<RankedCpu> ranked = ranked_within(cpus_, within);
  sort_by_turn(ranked);
  return ids_of(ranked);
}

std::vector<int> Topology::scatter_order(const CpuSet& within) const {
  std::vector<RankedCpu> ranked = ranked_within(cpus_, within);
  interleave(ranked, &Cpu::cache);
  interleave(ranked, &Cpu::node);
  return ids_of(ranked);
}

}  // namespace gmplab
