#include "runner/point.hpp"

#include <algorithm>
#include <gmplab/policy/registry.hpp>
#include <gmplab/workload.hpp>

namespace gmplab::runner {
namespace {

const workload::Entry& find_workload(const std::string& name) {
  std::vector<std::string> names;
  for (const workload::Entry& entry : workload::workloads()) {
    if (entry.name == name) return entry;
    names.push_back(entry.name);
  }
  reject_unknown("workload", name, names);
}

/// A sweep resolves thousands of points on a few machines.
std::shared_ptr<platform::Machine> open_machine(const std::string& name) {
  static std::map<std::string, std::shared_ptr<platform::Machine>> opened;
  auto& machine = opened[name];
  if (!machine) machine = platform::Machine::open(name);
  return machine;
}

std::string_view family_of(std::string_view key) { return key.substr(0, key.find('.')); }

/// The runtime knows no workload, so it could not suggest "workload.n" for "n".
void check_family(const std::string& key, const workload::Entry& workload,
                  const platform::Machine& machine) {
  std::vector<std::string> known;
  const auto learn = [&](const std::vector<Parameter>& parameters) {
    for (const Parameter& parameter : parameters) known.push_back(parameter.key);
  };
  learn(workload.parameters);
  learn(policy::core_parameters());
  for (const policy::Entry& entry : policy::policies()) {
    known.emplace_back(policy::name_of(entry.kind));
    learn(entry.parameters);
  }
  learn(machine.parameters());
  const auto related = [&](const std::string& other) { return family_of(other) == family_of(key); };
  if (std::none_of(known.begin(), known.end(), related)) reject_unknown("setting", key, known);
}

std::set<std::string> changed_keys(const std::vector<Parameter>& parameters,
                                   const Settings& settings) {
  std::set<std::string> changed;
  for (const Parameter& parameter : parameters) {
    if (settings.all().at(parameter.key) == parameter.fallback) continue;
    changed.insert(parameter.key.substr(parameter.key.find('.') + 1));
  }
  return changed;
}

}  // namespace

Point resolve(const Request& request) {
  const workload::Entry& entry = find_workload(request.workload);
  Point point;
  point.request = request;
  point.machine = open_machine(request.machine);
  point.config = {.policy = request.policy,
                  .procs = request.procs,
                  .seed = request.seed,
                  .machine = request.machine};

  Overrides own;
  for (const auto& [key, value] : request.set) {
    const bool is_own = family_of(key) == "workload";
    if (!is_own) check_family(key, entry, *point.machine);
    (is_own ? own : point.config.settings).emplace(key, value);
  }
  const Settings settings(entry.parameters, own);
  const auto make = [&](int procs) {
    return entry.make({settings.under("workload"), changed_keys(entry.parameters, settings), procs,
                       request.seed});
  };

  Resolved resolved = gmplab::resolve(point.config);
  point.workload = make(resolved.procs);
  if (point.workload->wants_outside_cpu()) {
    // Keeping a CPU apart can lower the default number of Ps.
    point.config.reserve_outside_cpu = true;
    resolved = gmplab::resolve(point.config);
    point.workload = make(resolved.procs);
  }
  point.procs = resolved.procs;
  point.settings = resolved.settings.all();
  point.settings.insert(settings.all().begin(), settings.all().end());
  return point;
}

}  // namespace gmplab::runner
