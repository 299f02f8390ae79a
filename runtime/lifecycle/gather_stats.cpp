#include "lifecycle/gather_stats.hpp"

namespace gmplab::core {
namespace {

void add_counters(Stats& stats, const Scheduler& s) {
  for (std::size_t i = 0; i < counter_names.size(); ++i) {
    const std::string name = counter_names.at(i);
    // A time that was not measured is left out, as zero would be a wrong number.
    if (s.settings.sample_period == 0 && name.ends_with("_ns")) continue;

    std::uint64_t& total = stats.counters[name];
    s.for_each_other_actor(AtRest(), [&](const Actor& actor) { total += actor.counters[i]; });
    std::vector<std::uint64_t> per_p;
    for (const auto& p : s.ps) total += per_p.emplace_back(p->counters[i]);
    if (!name.starts_with("hook_")) stats.counters_per_p[name] = std::move(per_p);
  }
  stats.counters["threads_peak"] = s.threads.started(AtRest());
  stats.counters["dispatcher_ps"] = s.dispatcher_seat.p != none ? 1 : 0;
  stats.counters.merge(s.stacks.counters());
  s.policies.report(stats.counters);
}

void add_time_split(Stats& stats, const Scheduler& s) {
  if (!s.observer.splits) return;
  const Time now = platform::stamp();
  for (const auto& p : s.ps) {
    const Timesheet::Split split = p->timesheet.split(now);
    for (std::size_t i = 0; i < activity_names.size(); ++i)
      stats.time_split[activity_names.at(i)] += split.by_activity.at(i);
    if (s.config.quota && platform::watching_is_free()) {
      stats.time_split["throttled"] += split.throttled;
    }
    stats.time_samples += p->timesheet.samples();
  }
  if (s.observer.missed) stats.idle_with_work = s.observer.missed->until(now);
}

void add_bindings(Stats& stats, const Scheduler& s) {
  bool confirmed = true;
  for (const auto& p : s.ps) {
    const CpuSet& real = stats.bindings.emplace_back(p->confirmed_binding);
    confirmed &= real.empty() || real == s.bindings[p->binding];
  }
  if (!confirmed) stats.flags.emplace_back("binding_refused");
}

}  // namespace

void gather_stats(Scheduler& s, Stats& stats) {
  stats.procs = s.config.procs;
  stats.distributions = s.world_stop.pauses();
  stats.settings = s.config.settings;
  stats.cpus = s.config.cpus;
  stats.environment["stack_guard"] = s.stacks.guard();
  for (const auto& p : s.ps) stats.run_delay.merge(p->run_delay);
  add_counters(stats, s);
  add_time_split(stats, s);
  add_bindings(stats, s);
  if (const Collector* collector = s.collector.get()) collector->report(stats);
  if (s.peak_procs() > s.config.default_procs()) stats.flags.emplace_back("oversubscribed");
  if (s.policies.wants_dispatcher && s.dispatcher_seat.cpu == none) {
    stats.flags.emplace_back("no_dispatcher");
  }
}

void add_machine_report(Stats& stats, const platform::Machine& machine) {
  stats.counters.merge(machine.counters());
  // Gs that wait while the process is throttled are no sign that the scheduler left a P idle.
  const auto periods = stats.counters.find("machine_throttled_periods");
  if (periods != stats.counters.end() && periods->second > 0) stats.idle_with_work.reset();
  stats.environment.merge(machine.facts());
  for (std::string& flag : machine.flags()) stats.flags.push_back(std::move(flag));
}

}  // namespace gmplab::core
