#include "policy/mix.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "policy/lookup.hpp"

namespace gmplab::core {
namespace {

using policy::Entry;
using policy::Kind;

/// A parameter of a policy that is not in use would otherwise pass for a typing mistake.
void reject_if_of_another(const Entry& chosen, const std::string& key) {
  if (declares(chosen, key)) return;
  std::vector<std::string> owners;
  for (const Entry& other : policy::policies()) {
    if (other.kind == chosen.kind && declares(other, key)) owners.push_back(other.name);
  }
  if (owners.empty()) return;
  throw BadInput(fmt::format("'{0}' is a parameter of {1}={2}, but this run has {1}={3}", key,
                             name_of(chosen.kind), fmt::join(owners, " or "), chosen.name));
}

void check_placement(const std::vector<CpuSet>& placement, int procs, const CpuSet& cpus) {
  const auto within = [&](const CpuSet& set) {
    return !set.empty() && std::includes(cpus.begin(), cpus.end(), set.begin(), set.end());
  };
  if (placement.empty()) return;
  if (std::ssize(placement) != procs || !std::all_of(placement.begin(), placement.end(), within)) {
    throw BadInput(fmt::format("the placement policy must give each of the {} Ps a part of CPUs {}",
                               procs, format_cpu_set(cpus)));
  }
}

/// Refuses what the policies have said before the run, if the core cannot act on it.
void check_answers(const Mix& mix, int procs) {
  if (mix.handoff->max_threads() < procs) {
    throw BadInput(fmt::format("handoff.max_threads is {}, which is too few for {} Ps",
                               mix.handoff->max_threads(), procs));
  }
  if (mix.steal->passes() < 1) {
    throw BadInput(fmt::format("the steal policy makes {} passes, but a search needs at least one",
                               mix.steal->passes()));
  }
  const policy::Layout layout = mix.queue->layout();
  if (layout.assigns_on_handoff && !layout.lock_covers_idle_lists) {
    throw BadInput(
        "the queue policy assigns a G on handoff, so its lock must cover the idle lists");
  }
}

}  // namespace

Settings settle(const std::string& preset, const Overrides& changes, std::vector<Parameter> others,
                bool warm_threads) {
  const Overrides merged = with_changes(find_preset(preset).settings, changes);
  std::vector<Parameter> parameters = policy::core_parameters(warm_threads);
  parameters.insert(parameters.end(), others.begin(), others.end());

  for (const Kind kind : policy::kinds) {
    const std::string key(name_of(kind));
    const Entry& chosen = find_policy(kind, merged.at(key));
    parameters.push_back(Parameter::choice(key, {chosen.name}, "the policy of this kind"));
    parameters.insert(parameters.end(), chosen.parameters.begin(), chosen.parameters.end());
    for (const auto& [changed, value] : merged) reject_if_of_another(chosen, changed);
  }
  return {parameters, merged};
}

template <class T>
T* Mix::build(const Settings& settings, policy::Setup& setup) {
  const Entry& entry = find_policy(T::kind, settings.text(name_of(T::kind)));
  setup.settings = settings.under(name_of(T::kind));
  policy::Policy& built = *all_.emplace_back(entry.make(setup));
  if (entry.listens) listeners.push_back(&built);
  measures_run_time |= built.measures_run_time();
  measures_waits |= built.measures_waits();
  watches_running_gs |= built.watches_running_gs();
  needs_sysmon |= built.needs_sysmon();
  if (const policy::TickPlan plan = built.tick_plan(); plan.period != forever) {
    if (plan.period <= Duration(0)) {
      throw BadInput(
          fmt::format("the {} policy asks for a tick every {}, but a period must be above 0",
                      name_of(T::kind), to_string(plan.period)));
    }
    tickers.push_back({&built, T::kind, plan.period});
    wants_dispatcher |= plan.on_dispatcher;
    needs_sysmon = true;  // Its rounds find out when to pause the ticks.
  }
  return static_cast<T*>(&built);
}

Mix::Mix(const Settings& settings, int procs, const Topology& topology, const CpuSet& cpus) {
  std::map<std::type_index, std::shared_ptr<void>> commons;
  policy::Setup setup{{}, settings, procs, topology, {}, commons};
  placement = build<policy::PlacementPolicy>(settings, setup)->place(topology, cpus, procs);
  check_placement(placement, procs, cpus);
  setup.placement = placement;
  queue = build<policy::QueuePolicy>(settings, setup);
  steal = build<policy::StealPolicy>(settings, setup);
  spin = build<policy::SpinPolicy>(settings, setup);
  handoff = build<policy::HandoffPolicy>(settings, setup);
  preempt = build<policy::PreemptPolicy>(settings, setup);
  times_calls = handoff->times_calls();
  chooses_idle_p = spin->chooses_idle_p();
  needs_sysmon |= preempt->force_after() != forever;
  check_answers(*this, procs);
}

void Mix::report(std::map<std::string, std::uint64_t>& counters) const {
  for (std::size_t i = 0; i < all_.size(); ++i) {
    std::map<std::string, std::uint64_t> own;
    all_[i]->report(own);
    for (const auto& [name, value] : own) {
      counters[fmt::format("{}.{}", name_of(policy::kinds.at(i)), name)] = value;
    }
  }
}

}  // namespace gmplab::core
