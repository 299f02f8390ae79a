#include <cstdio>
#include <exception>
#include <gmplab/errors.hpp>
#include <gmplab/platform/export_host.hpp>
#include <gmplab/platform/machine.hpp>

#include "probes.hpp"

namespace gmplab::calibration {
namespace {

ProbeCpus choose_cpus(const Topology& topology) {
  ProbeCpus cpus{topology, topology.cpus().front().id, topology.cpus().back().id, {}};
  for (const Cpu& cpu : topology.cpus()) {
    if (cpu.id == cpus.here) continue;
    cpus.at_distance.try_emplace(topology.distance(cpus.here, cpu.id), cpu.id);
  }
  const auto other_core = cpus.at_distance.upper_bound(Distance::core);
  if (other_core != cpus.at_distance.end()) cpus.there = other_core->second;
  return cpus;
}

/// Runs probes on a machine with no scheduler.
Readings on_bare_machine(const std::string& name, const Overrides& settings,
                         const std::function<void(const ProbeCpus&, Readings&)>& probes) {
  const auto machine = platform::Machine::open(name);
  const ProbeCpus cpus = choose_cpus(machine->topology());
  Readings readings;
  const auto main = [&] {
    platform::bind({cpus.here});
    probes(cpus, readings);
  };
  machine->execute(Settings(machine->parameters(), settings), 1, {main, {}, {}});
  return readings;
}

void probe_costs(const ProbeCpus& cpus, Readings& costs) {
  for (const auto probe : {probe_cpu, probe_memory, probe_kernel}) probe(cpus, costs);
}

Readings probe_operations(const std::string& name, const Overrides& settings) {
  Readings times = on_bare_machine(name, settings, [](const ProbeCpus& cpus, Readings& readings) {
    probe_code(readings);
    probe_misses(cpus.topology, readings);
  });
  probe_runtime(name, settings, times);
  return times;
}

Readings probe(const std::vector<std::string>& words) {
  if (words.size() == 2 && words[0] == "topology") {
    const auto [level_2, level_3] = platform::export_host(words[1]);
    Readings sizes{{"memory.private_cache", level_2}, {"memory.shared_cache", level_3}};
    std::erase_if(sizes, [](const auto& size) { return size.second == 0; });
    return sizes;
  }
  if (words.size() >= 2 && words.size() % 2 == 0) {
    Overrides settings;
    for (std::size_t key = 2; key < words.size(); key += 2) settings[words[key]] = words[key + 1];
    if (words[0] == "costs") return on_bare_machine(words[1], settings, probe_costs);
    if (words[0] == "contention") return on_bare_machine(words[1], settings, probe_contention);
    if (words[0] == "operations") return probe_operations(words[1], settings);
  }
  throw BadInput(
      "`gmplab calibrate` runs this program, with 'topology FILE', or with 'costs', "
      "'contention' or 'operations', a machine's name, and pairs of a key and its value");
}

}  // namespace
}  // namespace gmplab::calibration

int main(int count, char** words) {
  try {
    for (const auto& [name, value] : gmplab::calibration::probe({words + 1, words + count})) {
      std::printf("%s %.3f\n", name.c_str(), value);
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
