#include "scheduler/state/resolved_config.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "platform/topology/spare_cpus.hpp"
#include "policy/mix.hpp"

namespace gmplab::core {
namespace {

CpuSet chosen_cpus(const std::string& list, const Topology& topology) {
  CpuSet allowed = topology.cpu_set();
  if (list == "all") return allowed;
  CpuSet cpus = parse_cpu_set(list);
  if (cpus.empty() || !std::includes(allowed.begin(), allowed.end(), cpus.begin(), cpus.end())) {
    throw BadInput(fmt::format("cpus is '{}', but the CPUs that this run may use are {}", list,
                               format_cpu_set(allowed)));
  }
  return cpus;
}

}  // namespace

ResolvedConfig::ResolvedConfig(const Config& config)
    : machine(platform::Machine::open(config.machine)),
      settings(settle(config.policy, config.settings, machine->parameters(), config.warm_threads)),
      quota(machine->quota(settings)),
      procs(config.procs),
      most_procs(config.most_procs),
      seed(config.seed) {
  if (procs < 0 || procs > max_procs) {
    throw BadInput(fmt::format("procs is {}; it can be 1 to {}, or 0 for one on each allowed CPU",
                               procs, max_procs));
  }
  if (most_procs < 0 || most_procs > max_procs) {
    throw BadInput(fmt::format("most_procs is {}; it can be 0 to {}", most_procs, max_procs));
  }
  if (procs == 0) procs = machine->requested_procs();
  if (procs > 0) machine->fit(std::max(procs, most_procs));
  cpus = chosen_cpus(settings.text("cpus"), machine->topology());
  if (procs == 0) procs = std::min(default_procs(), max_procs);
  most_procs = std::max(most_procs, procs);
  if (config.reserve_outside_cpu) {
    outside_cpus =
        machine->reserve_outside(cpus, most_procs, settings.text("cpus") == "all", quota);
    outside_is_off_machine =
        !outside_cpus.empty() && machine->topology().find(outside_cpus.front()) == nullptr;
  }
}

int ResolvedConfig::default_procs() const {
  const auto all = static_cast<double>(cpus.size());
  return static_cast<int>(quota ? std::min(all, platform::procs_within(*quota)) : all);
}

}  // namespace gmplab::core
