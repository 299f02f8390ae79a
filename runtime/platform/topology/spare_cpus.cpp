#include "platform/topology/spare_cpus.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <set>

namespace gmplab::platform {
namespace {

constexpr int ps_per_generator = 2;
constexpr int most_generators = 8;

std::set<int> cores_of(const Topology& topology, const CpuSet& cpus) {
  std::set<int> cores;
  for (const int id : cpus) cores.insert(topology.find(id)->core);
  return cores;
}

/// The last of the machine's CPUs that is `wanted`. Placement policies begin with the first.
template <class Wanted>
std::optional<Cpu> last_cpu(const Topology& topology, Wanted wanted) {
  const auto found = std::find_if(topology.cpus().rbegin(), topology.cpus().rend(), wanted);
  return found != topology.cpus().rend() ? std::optional(*found) : std::nullopt;
}

}  // namespace

double procs_within(double quota) { return std::max(2.0, std::ceil(quota)); }

CpuSet take_spare_cpus(const Topology& topology, CpuSet& cpus, int procs, bool may_shrink,
                       std::optional<double> quota) {
  if (quota && procs > procs_within(*quota)) return {};
  const int affordable = quota ? static_cast<int>(*quota) - procs : most_generators;
  const int wanted = std::clamp(std::min(procs / ps_per_generator, affordable), 1, most_generators);
  const auto is_in_run = [&](const Cpu& cpu) { return std::ranges::binary_search(cpus, cpu.id); };
  std::set<int> used_cores = cores_of(topology, cpus);
  CpuSet taken;
  while (std::ssize(taken) < wanted) {
    std::optional<Cpu> next =
        last_cpu(topology, [&](const Cpu& cpu) { return !used_cores.contains(cpu.core); });
    if (!next) {
      if (!may_shrink) break;
      next = last_cpu(topology, is_in_run);
      CpuSet rest = cpus;
      std::erase_if(rest, [&](int id) { return topology.find(id)->core == next->core; });
      const bool leaves_a_cpu_each = std::ssize(rest) >= procs;
      const bool leaves_a_core_over = std::ssize(cores_of(topology, rest)) > procs;
      if (!leaves_a_core_over && !(taken.empty() && leaves_a_cpu_each)) break;
      cpus = rest;
    }
    used_cores.insert(next->core);
    taken.push_back(next->id);
  }
  std::ranges::sort(taken);
  if (!taken.empty()) return taken;

  if (const auto sibling = last_cpu(topology, std::not_fn(is_in_run))) return {sibling->id};
  if (!may_shrink || std::ssize(cpus) <= procs) return {};
  const int last = topology.cpus().back().id;
  std::erase(cpus, last);
  return {last};
}

}  // namespace gmplab::platform
