#include "scheduler/spawn.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "scheduler/activity_scope.hpp"
#include "scheduler/checkpoint.hpp"
#include "scheduler/gate.hpp"
#include "scheduler/queues.hpp"

namespace gmplab {
namespace core {
namespace {

[[gnu::noinline]] void check(const Scheduler& s, const GoOptions& options) {
  if (options.p < none || options.p >= s.procs()) {
    throw BadInput(
        fmt::format("a G asks for P {}, but the Ps are 0 to {}", options.p, s.procs() - 1));
  }
  if (options.node < none || options.node >= s.topology.nodes()) {
    throw BadInput(fmt::format("a G asks for node {}, but the nodes are 0 to {}", options.node,
                               s.topology.nodes() - 1));
  }
  if (options.group < none || options.group >= max_groups) {
    throw BadInput(fmt::format("a G asks for group {}, but the groups are 0 to {}", options.group,
                               max_groups - 1));
  }
  if (options.weight != none && (options.weight < 1 || options.weight > max_weight)) {
    throw BadInput(
        fmt::format("a G asks for a weight of {}; it can be 1 to {}", options.weight, max_weight));
  }
}

/// Rounds up. A size too large for the result becomes the largest, which no machine has either.
std::uint32_t whole_kib(std::size_t bytes) {
  return std::min<std::size_t>(bytes / 1024 + (bytes % 1024 != 0 ? 1 : 0), UINT32_MAX);
}

[[gnu::noinline]] void apply(const GoOptions& options, G& g) {
  if (options.group != none) g.group = static_cast<std::uint16_t>(options.group);
  if (options.weight != none) g.weight = static_cast<std::uint16_t>(options.weight);
  g.wanted_p = static_cast<std::int16_t>(options.p);
  g.home_node = static_cast<std::int16_t>(options.node);
  g.priority = options.priority;
  g.deadline = options.deadline;
  g.stack_kib = whole_kib(options.stack_size);
}

}  // namespace

G& create_g(Actor& actor, const G* spawner, detail::ClosureSource function,
            const GoOptions* options, Site site) {
  Scheduler& s = actor.scheduler;
  if (options != nullptr) [[unlikely]] {
    check(s, *options);
  }
  G& g = s.gs.take(actor.free_gs);
  try {
    function.fill(g.function);
  } catch (...) {
    s.gs.give(actor.free_gs, g);
    throw;
  }
  g.state = G::State::waiting;
  g.waits_for = {};
  g.file = site.file;
  g.line = site.line;
  g.stack_kib = 0;
  g.preemptible = true;
  g.activity = Activity::running;
  if (spawner != nullptr) {
    g.group = spawner->group;
    g.weight = spawner->weight;
  }
  if (options != nullptr) [[unlikely]] {
    apply(*options, g);
  }
  return g;
}

namespace {

policy::Place spawn_on_p(detail::ClosureSource function, const GoOptions* options, Site site) {
  const M& m = *current_m();
  const Activity before = m.p->timesheet.begin_scheduling();
  G* g = nullptr;
  try {
    g = &create_g(*m.p, m.g, function, options, site);
  } catch (...) {
    current_m()->p->timesheet.turn_to(before);
    throw;
  }
  P& p = *current_m()->p;  // Copying the function ran the program's code, which may have switched.
  p.counters.add(Counter::spawns);
  const policy::Place place = make_runnable(p, *g, policy::Reason::spawned);
  p.timesheet.turn_to(before);
  return place;
}

}  // namespace
}  // namespace core

[[gnu::flatten]] void detail::spawn(ClosureSource function, const GoOptions* options, Site site) {
  // The checkpoint comes first. If it came last, a G that does nothing but start another like
  // itself would always leave that one in the next slot, and the local queue would never get a
  // turn.
  core::M& m = core::running_m("gmplab::go");
  const RuntimeCall call(&m);
  pass_checkpoint(m);
  if (core::spawn_on_p(function, options, site).spawner_steps_back) [[unlikely]] {
    step_back();
  }
}

bool detail::accepts_submissions() {
  const core::Caller caller;
  return caller.actor() != nullptr && !caller.actor()->scheduler.run_is_over();
}

bool detail::submit(ClosureSource function, const GoOptions& options, Site site) {
  const core::Caller caller;
  core::Actor* actor = caller.actor();
  if (actor == nullptr || actor->scheduler.run_is_over()) return false;
  const core::ActivityScope scope(core::Activity::scheduling);
  const core::M* m = core::current_m();
  core::G& g = create_g(*actor, m != nullptr ? m->g : nullptr, function, &options, site);
  actor->counters.add(core::Counter::spawns);
  actor->counters.add(core::Counter::submits);
  make_runnable(*actor, g, policy::Reason::submitted);
  return true;
}

}  // namespace gmplab
