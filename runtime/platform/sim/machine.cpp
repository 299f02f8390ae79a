// A simulated multicore, as a machine to run on.

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <gmplab/errors.hpp>
#include <gmplab/platform/machine.hpp>
#include <utility>

#include "platform/linux/host_facts.hpp"
#include "platform/sim/machines/blueprint.hpp"
#include "platform/sim/simulation.hpp"
#include "platform/topology/load.hpp"

namespace gmplab::sim {
namespace {

std::string extension_of(const std::string& name) {
  std::string extension = std::filesystem::path(name).extension().string();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(letter & 0xff));
  return extension;
}

bool is_file(const std::string& name) {
  return extension_of(name) == ".toml" || extension_of(name) == ".xml";
}

Blueprint find_blueprint(const std::string& name) {
  if (std::optional<Blueprint> built_in = find_built_in(name)) return std::move(*built_in);
  if (extension_of(name) == ".toml") return read_machine_file(name);
  if (extension_of(name) == ".xml") return {"An hwloc XML file", platform::load_xml(name)};
  if (is_synthetic(name)) return {"An hwloc synthetic string", platform::load_synthetic(name)};
  if (name == "native") {
    throw BadInput(
        "a program linked with gmplab::sim runs only on simulated machines; link gmplab::gmplab "
        "for 'native'");
  }
  try {
    std::vector<std::string> names = built_in_names();
    names.insert(names.begin(), "native");
    reject_unknown("machine", name, names);
  } catch (const BadInput& error) {
    throw BadInput(fmt::format(
        "{}, a machine file (.toml), an hwloc file (.xml), or an hwloc synthetic string such as "
        "'package:2 numa:1 core:8 pu:2'",
        error.what()));
  }
}

/// FNV-1a of what the files say, so that a comment or a line ending does not change it.
std::string hash(const Blueprint& blueprint) {
  std::string text = fmt::format("{} {};", blueprint.grows, blueprint.extra_cpu);
  for (const Cpu& cpu : blueprint.topology.cpus()) {
    text += fmt::format("{} {} {} {} {};", cpu.id, cpu.core, cpu.cache, cpu.node, cpu.package);
  }
  for (const auto& [key, value] : blueprint.costs) text += fmt::format("{}={};", key, value);
  std::uint64_t bits = 0xcbf29ce484222325U;
  for (const unsigned char byte : text) bits = (bits ^ byte) * 0x100000001b3U;
  return fmt::format("{:016x}", bits);
}

class Multicore final : public platform::Machine {
 public:
  explicit Multicore(std::string name)
      : name_(std::move(name)),
        blueprint_(find_blueprint(name_)),
        digest_(is_file(name_) ? hash(blueprint_) : "") {}

  std::string name() const override { return name_; }
  std::string description() const override { return blueprint_.description; }
  bool simulated() const override { return true; }
  std::string digest() const override { return digest_; }

  std::vector<Parameter> parameters() const override {
    std::vector<Parameter> parameters = Model::parameters();
    for (Parameter& parameter : parameters) {
      const auto cost = blueprint_.costs.find(parameter.key);
      if (cost != blueprint_.costs.end()) parameter.fallback = parameter.parse(cost->second);
    }
    return parameters;
  }

  const Topology& topology() const override { return blueprint_.topology; }

  void fit(int procs) override {
    if (blueprint_.grows && procs > topology().cores()) {
      blueprint_.topology = flat_topology(std::min(procs, platform::max_described_cpus));
    }
  }

  CpuSet reserve_outside(CpuSet& cpus, int procs, bool may_shrink) const override {
    if (blueprint_.extra_cpu) return {Layout::outside_id(topology())};
    for (const Cpu& cpu : topology().cpus()) {
      if (!std::binary_search(cpus.begin(), cpus.end(), cpu.id)) return {cpu.id};
    }
    if (!may_shrink || std::ssize(cpus) <= procs) return {};
    const int last = topology().cpus().back().id;
    std::erase(cpus, last);
    return {last};
  }

  void execute(const Settings& settings, std::uint64_t seed, const Program& program) override {
    Simulation simulation(topology(), settings, seed);
    tested_ = simulation.model.tester.random_interleaving;
    simulation.run(program);
    counters_ = simulation.counters();
  }

  std::map<std::string, std::string> facts() const override {
    std::map<std::string, std::string> host = platform::host_facts({});
    return {{"compiler", host["compiler"]},
            {"flags", host["flags"]},
            {"kernel", "simulated"},
            {"cpu", "simulated: " + description()}};
  }

  std::map<std::string, std::uint64_t> counters() const override { return counters_; }

  std::vector<std::string> flags() const override {
    if (tested_) return {"random_interleaving"};
    return {};
  }

 private:
  std::string name_;
  Blueprint blueprint_;
  std::string digest_;
  bool tested_ = false;
  std::map<std::string, std::uint64_t> counters_;
};

}  // namespace

bool is_synthetic(const std::string& name) {
  const bool only_counts = name.find_first_not_of("0123456789 ") == std::string::npos;
  return !is_file(name) && (only_counts || name.find(':') != std::string::npos);
}

}  // namespace gmplab::sim

namespace gmplab::platform {

std::unique_ptr<Machine> Machine::open(const std::string& name) {
  return std::make_unique<sim::Multicore>(name.empty() ? built_in().front() : name);
}

std::vector<std::string> Machine::built_in() { return sim::built_in_names(); }

}  // namespace gmplab::platform
