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
struct Seat {
  Cpu cpu;
  int sibling = 0;  // 0 for the first allowed thread of its core.
  int turn = 0;
};

std::vector<Seat> seats_within(const std::vector<Cpu>& cpus, const CpuSet& within) {
  std::vector<Seat> seats;
  std::map<int, int> seen_on_core;
  for (const Cpu& cpu : cpus) {
    if (std::binary_search(within.begin(), within.end(), cpu.id)) {
      seats.push_back({cpu, seen_on_core[cpu.core]++});
    }
  }
  return seats;
}

void sort_by_turn(std::vector<Seat>& seats) {
  std::stable_sort(seats.begin(), seats.end(), [](const Seat& a, const Seat& b) {
    return std::tie(a.sibling, a.turn, a.cpu.node) < std::tie(b.sibling, b.turn, b.cpu.node);
  });
}

/// Reorders the seats so that the groups named by `field` take turns.
void interleave(std::vector<Seat>& seats, int Cpu::*field) {
  std::map<std::pair<int, int>, int> turns;
  for (Seat& seat : seats) seat.turn = turns[{seat.sibling, seat.cpu.*field}]++;
  sort_by_turn(seats);
}

std::vector<int> ids_of(const std::vector<Seat>& seats) {
  std::vector<int> ids;
  ids.reserve(seats.size());
  for (const Seat& seat : seats) ids.push_back(seat.cpu.id);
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
  std::vector<Seat> seats = seats_within(cpus_, within);
  sort_by_turn(seats);
  return ids_of(seats);
}

std::vector<int> Topology::scatter_order(const CpuSet& within) const {
  std::vector<Seat> seats = seats_within(cpus_, within);
  interleave(seats, &Cpu::cache);
  interleave(seats, &Cpu::node);
  return ids_of(seats);
}

}  // namespace gmplab
