#include "checker/trial.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checker/evidence/ledger.hpp"
#include "checker/guards/guard.hpp"
#include "checker/meddler.hpp"

namespace gmplab::check {
namespace {

using namespace std::chrono_literals;

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed, 1) {}

  int below(int bound) { return random_.below(bound); }
  bool one_in(int times) { return below(times) == 0; }
  template <class T = std::string>
  T among(const std::vector<T>& choices) {
    return choices[below(static_cast<int>(choices.size()))];
  }

 private:
  Random random_;
};

/// What the user and the preset have set.
Overrides given(const Config& config) {
  Overrides settings = config.settings;
  for (const policy::Preset& preset : policy::presets()) {
    if (preset.name == config.policy) settings.merge(Overrides(preset.settings));
  }
  return settings;
}

std::vector<Parameter> policy_parameters(const Config& config) {
  std::vector<Parameter> all;
  for (const policy::Entry* entry : policies_of(config)) {
    all.insert(all.end(), entry->parameters.begin(), entry->parameters.end());
  }
  return all;
}

void draw_scheduler(Config& config, Dice& dice) {
  config.policy = dice.one_in(3) ? "gmp" : dice.among(policy::presets()).name;
  if (!dice.one_in(3)) return;
  for (const policy::Kind kind : policy::kinds) {
    std::vector<std::string> names;
    for (const policy::Entry& entry : policy::policies()) {
      if (entry.kind == kind) names.push_back(entry.name);
    }
    config.settings.emplace(name_of(kind), dice.among(names));
  }
}

/// Whether the value is valid. A user's policy may give a familiar parameter another range.
bool allows(const Parameter& parameter, const std::string& value) {
  try {
    parameter.parse(value);
    return true;
  } catch (const BadInput&) {
    return false;
  }
}

/// Makes rare paths common: overflows, the fairness check, preemption, the thread cap, collections.
std::map<std::string, std::vector<std::string>> stressful_values(const Config& config,
                                                                 bool needs_short_slices) {
  return {
      {"queue.ring", {"2", "4", "4", "256"}},
      // The exchange that fills a next slot is a barrier, and would hide a missing one.
      {"queue.next_slot", {"true", "false"}},
      // Not 2: a mark worker could then fall in step and take every one of the local queue's turns.
      {"queue.global_interval", {"5", "61"}},
      {"queue.cells", {"2", "4", "64"}},
      {"queue.block", {"1", "2", "8"}},
      {"queue.period", {"2us", "20us"}},
      {"queue.patience", {"5us", "10ms"}},
      {"queue.hold_back", {"0ns", "2us"}},
      {"steal.passes", {"1", "1", "4"}},
      {"steal.next_slot_wait", {"0ns", "3us"}},
      {"steal.hold_back", {"0ns", "2us"}},
      {"steal.longest_nap", {"5us", "100us"}},
      {"steal.worthwhile", {"1us", "1ms"}},
      {"spin.time", {"2us"}},
      {"handoff.max_threads",
       {std::to_string(std::max(config.procs, config.most_procs) + 1), "10000"}},
      {"preempt.slice", {"200us", needs_short_slices ? "50us" : "10ms"}},
      {"preempt.longest", {"200us", needs_short_slices ? "50us" : "100ms"}},
      {"preempt.force_after", {"1us", needs_short_slices ? "20us" : "1ms"}},
      {"sysmon.max_sleep", {needs_short_slices ? "50us" : "10ms"}},
      {"preempt.checkpoints", {"2", "128"}},
      {"preempt.work_step", {"20us"}},
      {"poller.relay", {"true", "false"}},
      {"net.short_read", {"retry", "wait"}},
      {"mutex.starvation", {"20us", "1ms"}},
      {"free_list.batch", {"1", "32"}},
      {"lock.spins", {"0", "4"}},
      {"solo.after", {"0", "1", "1", "3", "20"}},
      {"timers.resolution", {"0ns", "1ms"}},
      {"gc.min_heap", {"1KiB", "1KiB", "4MiB"}},
      {"gc.batch", {"1", "3", "512"}},
      {"gc.worker_share", {"0.25", "0.25", "0.5", "1"}},
      {"gc.idle_marking", {"true", "true", "true", "false"}},
  };
}

/// Chooses random values for parameters, except those that the user or the preset has set.
void vary_parameters(Config& config, const Interleaving& scenario, Dice& dice) {
  const Overrides fixed = given(config);
  const auto vary = [&](const Parameter& parameter, const std::vector<std::string>& values) {
    const std::string value = dice.among(values);
    if (fixed.contains(parameter.key) || !allows(parameter, value)) return;
    config.settings[parameter.key] = value;
  };

  std::vector<Parameter> parameters = policy_parameters(config);
  for (const Parameter& parameter : parameters) {
    if (!dice.one_in(3)) continue;
    if (parameter.type == Parameter::Type::boolean) vary(parameter, {"true", "false"});
    if (parameter.type == Parameter::Type::choice) vary(parameter, parameter.choices);
  }
  std::ranges::move(policy::core_parameters(), std::back_inserter(parameters));
  for (const auto& [key, values] : stressful_values(config, scenario.needs_short_slices)) {
    const auto parameter = std::ranges::find(parameters, key, &Parameter::key);
    if (parameter != parameters.end()) vary(*parameter, values);
  }
}

void add_faults(Overrides& settings, Dice& dice) {
  settings.emplace("verify", "true");
  settings.emplace("machine.interleave", "random");
  settings.emplace("machine.longest_delay", dice.among({"1us", "30us", "1ms"}));
  settings.emplace("machine.store_buffers", dice.one_in(4) ? "false" : "true");
  settings.emplace("machine.budget.events", "20000000");
  settings.emplace("stack.arena", "8MiB");  // A small one is quicker to simulate.
  if (dice.one_in(4)) settings.emplace("machine.fault.thread_start", "0.4");
  if (dice.one_in(4)) settings.emplace("machine.fault.spurious_wake", "0.3");
  if (dice.one_in(4)) settings.emplace("machine.fault.late_timer", "300us");
}

/// How long a G computes in one turn: a twentieth of the time slice, which counts as 10 ms at most.
Duration turn_for(const Config& config) {
  Duration slice = 10ms;
  const Overrides fixed = given(config);
  for (const Parameter& parameter : policy_parameters(config)) {
    if (parameter.key != "preempt.slice" || parameter.type != Parameter::Type::duration) continue;
    const auto set = fixed.find(parameter.key);
    const Value value = set != fixed.end() ? parameter.parse(set->second) : parameter.fallback;
    slice = std::min(slice, std::get<Duration>(value));
  }
  return slice / 20;
}

[[noreturn]] void conclude_stalled(std::string report) {
  HookCall::blame_any_that_is_stuck(report);
  if (const std::string_view prefix = "stall: "; report.starts_with(prefix)) {
    report.erase(0, prefix.size());
  }
  conclude_waiting(Ending::stall, report, {});
}

}  // namespace

std::vector<const policy::Entry*> policies_of(const Config& config) {
  Overrides settings = given(config);
  std::vector<const policy::Entry*> chosen;
  for (const policy::Entry& entry : policy::policies()) {
    if (settings[std::string(name_of(entry.kind))] == entry.name) chosen.push_back(&entry);
  }
  return chosen;
}

Trial::Trial(Config asked, const Interleaving& scenario)
    : name(scenario.name), config(std::move(asked)) {
  Dice dice(config.seed);
  if (config.machine.empty()) {
    config.machine = dice.among({"ideal", "ideal", "node:2 core:2 pu:1", "core:2 pu:1"});
  }
  if (config.procs == 0) {
    config.procs = dice.among<int>({1, 2, 2, 2, 3, 3, 4, 4});
    if (dice.one_in(4)) config.most_procs = 4;
  }
  if (config.policy.empty()) {
    draw_scheduler(config, dice);
    has_meddler = dice.one_in(3);
  }
  vary_parameters(config, scenario, dice);
  add_faults(config.settings, dice);

  root = [scenario, seed = config.seed] {
    const bool may_idle = ledger().declared.contains(policy::Waiver::beside_idle_p);
    if (scenario.needs_every_p && may_idle) conclude(Ending::skipped);
    scenario.root(Random(seed, 2));
  };
}

Trial::Trial(Config asked, const Progress& scenario)
    : name(scenario.name), config(std::move(asked)) {
  // The default is seed 1, so the number of Ps most likely to show a fault is at index 1.
  const bool needs_many = scenario.needs_spare_ps || scenario.needs_exact_ticks;
  const auto counts = needs_many ? std::array{8, 4, 2, 3} : std::array{4, 1, 2, 3};
  if (config.procs == 0) config.procs = counts[config.seed % counts.size()];
  if (config.machine.empty()) {
    const int nodes = Dice(config.seed).one_in(2) ? 1 : 2;
    config.machine = fmt::format("node:{} core:{} pu:1", nodes, config.procs / nodes + 1);
  }
  // These runs have long waits. Longer pauses fill them with fewer searches, which saves host time.
  config.settings.emplace("machine.cpu.pause", "1us");
  config.settings.emplace("machine.budget.events_per_dispatch", "20000000");
  if (!scenario.needs_exact_ticks) {
    config.settings.emplace("ticks.shortest", to_string(turn_for(config) / 10));
  }
  if (scenario.needs_spare_ps) {
    // Likewise for an M that sees a G which it cannot get: it never pauses, but it does fence.
    config.settings.emplace("machine.cpu.fence", "5us");
    config.settings.emplace("machine.budget.events", "20000000");
  }

  root = [scenario, seed = config.seed, turn = turn_for(config)] {
    scenario.root(Random(seed, 2), turn);
  };
}

TrialResult Trial::run() const {
  return isolate([this] {
    guard_policies();
    if (has_meddler) add_meddler(Random(config.seed, 3));
    HookCall::set_traps();
    Config watched = config;
    watched.on_stall = conclude_stalled;
    bool started = false;
    try {
      gmplab::run(watched, [&] {
        started = true;
        root();
      });
    } catch (const BadInput& error) {
      conclude(started ? Ending::exception : Ending::refused, error.what());
    } catch (const Deadlock& error) {
      conclude_stalled(error.what());
    } catch (const std::exception& error) {
      conclude(Ending::wrong_result, error.what());
    }
    conclude(Ending::passed);
  });
}

}  // namespace gmplab::check
