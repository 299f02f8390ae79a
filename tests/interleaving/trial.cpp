#include "trial.hpp"

#include <algorithm>
#include <gmplab/policy.hpp>

namespace gmplab::test {
namespace {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed, 1) {}

  int below(int bound) { return random_.below(bound); }
  bool one_in(int times) { return below(times) == 0; }
  std::string among(const std::vector<std::string>& choices) {
    return choices[below(static_cast<int>(choices.size()))];
  }

 private:
  Random random_;
};

void mix_policies(Config& config, Dice& dice) {
  for (const policy::Kind kind : policy::kinds) {
    std::vector<std::string> names;
    for (const policy::Entry& entry : policy::policies()) {
      if (entry.kind == kind) names.push_back(entry.name);
    }
    config.settings[std::string(name_of(kind))] = dice.among(names);
  }
  config.settings["spin.wake"] = dice.among({"chained", "chained", "eager", "deferred", "never"});
}

/// Makes rare paths common: overflows, the fairness check, preemption and the thread cap.
void shrink(Config& config, Dice& dice, bool needs_every_p) {
  const Settings present = resolve(config).settings;
  const auto vary = [&](const std::string& key, const std::vector<std::string>& values) {
    const std::string value = dice.among(values);
    if (present.all().contains(key)) config.settings[key] = value;
  };
  vary("queue.ring", {"2", "4", "4", "256"});
  vary("queue.next_slot", {"true", "false"});
  vary("queue.global_interval", {"2", "61"});
  vary("steal.amount", {"half", "half", "one", "all"});
  vary("steal.passes", {"1", "1", "4"});
  vary("steal.next_slot_wait", {"0ns", "3us"});
  vary("preempt.slice", {"200us", "10ms"});
  vary("preempt.checkpoints", {"2", "128"});
  vary("preempt.work_step", {"20us"});
  vary("poller.relay", {"true", "false"});
  vary("mutex.starvation", {"20us", "1ms"});
  vary("spin.time", {"2us"});
  vary("steal.hold_back", {"0ns", "2us"});
  vary("queue.hold_back", {"0ns", "2us"});
  vary("handoff.max_threads",
       {std::to_string(std::max(config.procs, config.most_procs) + 1), "10000"});
  vary("free_list.batch", {"1", "32"});
  vary("lock.spins", {"0", "4"});
  vary("timers.resolution", {"0ns", "1ms"});
  if (!needs_every_p) vary("steal.next_slot", {"true", "true", "true", "false"});
}

void add_faults(Overrides& settings, Dice& dice) {
  settings["verify"] = "true";
  settings["machine.interleave"] = "random";
  settings["machine.longest_delay"] = dice.among({"1us", "30us", "1ms"});
  settings["machine.store_buffers"] = dice.one_in(4) ? "false" : "true";
  settings["machine.budget.events"] = "20000000";
  if (dice.one_in(4)) settings["machine.fault.thread_start"] = "0.4";
  if (dice.one_in(4)) settings["machine.fault.spurious_wake"] = "0.3";
  if (dice.one_in(4)) settings["machine.fault.late_timer"] = "300us";
}

void vary_collector(Overrides& settings, Dice& dice) {
  settings["gc.min_heap"] = dice.among({"1KiB", "1KiB", "4MiB"});
  settings["gc.batch"] = dice.among({"1", "3", "512"});
  settings["gc.worker_share"] = dice.among({"0.25", "0.25", "0.5", "1"});
  settings["gc.idle_marking"] = dice.one_in(4) ? "false" : "true";
}

}  // namespace

Trial::Trial(std::uint64_t seed) : scenario(scenarios()[seed % scenarios().size()]) {
  Dice dice(seed);
  config.seed = seed;
  config.procs = 1 + std::max(dice.below(4), dice.below(2));
  config.machine = dice.among({"ideal", "ideal", "node:2 core:2 pu:1", "core:2 pu:1"});
  config.policy = dice.among({"gmp", "gmp", "gm", "global", "numa", "textbook"});
  if (dice.one_in(4)) config.most_procs = 4;
  if (!scenario.needs_every_p && dice.one_in(3)) mix_policies(config, dice);
  shrink(config, dice, scenario.needs_every_p);
  add_faults(config.settings, dice);
  vary_collector(config.settings, dice);
}

void Trial::run() const {
  gmplab::run(config, [this] { scenario.root(Random(config.seed, 2)); });
}

std::string Trial::describe() const {
  std::string text = std::string(scenario.name) + " under " + config.policy + " on " +
                     std::to_string(config.procs) + " Ps of '" + config.machine + "' with";
  for (const auto& [key, value] : config.settings) text.append(" ").append(key + "=").append(value);
  return text;
}

}  // namespace gmplab::test
