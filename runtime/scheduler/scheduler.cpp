// Builds a run's Ps and queues, and works out from the policies who reaches what.

#include "scheduler/scheduler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace gmplab::core {
namespace {

using policy::Reach;

/// This many events are timed before sampling begins, since a sample of a few would be mere luck.
constexpr int timed_exactly = 1024;

// Every random generator of a run has the run's seed and a stream number of its own. The numbers
// of the scheduler's generators start far above those that workloads use.
constexpr std::uint64_t first_stream = std::uint64_t{1} << 62U;
constexpr std::uint64_t first_select_stream = first_stream + first_stream / 2;
constexpr std::uint64_t first_timesheet_stream = first_stream + first_stream / 4;

std::uint64_t stream_of(Track track) {
  // In the order of Track::Kind. There can be any number of Ms and of outside threads.
  constexpr std::array<std::uint64_t, 4> firsts = {0, 2 * std::uint64_t{max_procs}, max_procs,
                                                   std::uint64_t{1} << 32U};
  return firsts.at(static_cast<std::size_t>(track.kind)) + track.index;
}

std::vector<std::unique_ptr<LockedQueue>> make_shared_queues(Scheduler& s) {
  if (s.layout.shared_queues < 1) throw BadInput("a queue policy needs at least one shared queue");
  std::vector<std::unique_ptr<LockedQueue>> queues(s.layout.shared_queues);
  for (int i = 0; i < s.layout.shared_queues; ++i) {
    queues[i] = std::make_unique<LockedQueue>(s.policies.queue->make_shared(i),
                                              s.policies.measures_waits, s.sysmon);
  }
  const bool is_ordinary = queues[0]->concurrent() == nullptr && !queues[0]->throttles();
  if (!is_ordinary && (s.layout.lock_covers_idle_lists || s.layout.lock_covers_free_list)) {
    throw BadInput(
        "shared queue 0 throttles or synchronises itself, so the queue policy's layout must not "
        "have its lock cover the idle lists or the free list");
  }
  return queues;
}

/// The group with these members, which is made if there is none yet.
Group* group_of(Scheduler& s, const PSet& members, Group* wider) {
  for (const auto& group : s.groups) {
    if (group->members == members && group->wider == wider) return group.get();
  }
  Group& group = *s.groups.emplace_back(std::make_unique<Group>());
  group.members = members;
  group.wider = wider;
  return &group;
}

/// The Ps that reach one queue: those that are woken for it first, and all of them.
struct Reachers {
  void add(int p, Reach reach) {
    all[p] = reach != Reach::none;
    prompt[p] = reach == Reach::prompt;
  }

  Group* audience(Scheduler& s) const {
    Group* widest = group_of(s, all, nullptr);
    return prompt.none() || prompt == all ? widest : group_of(s, prompt, widest);
  }

  PSet prompt;
  PSet all;
};

void connect_shared_queue(Scheduler& s, int queue) {
  Reachers reachers;
  for (const auto& p : s.ps) {
    reachers.add(p->id, s.policies.queue->reach(p->id, queue));
    if (reachers.all[p->id]) p->shared_queues.push_back(queue);
  }
  if (reachers.all.none()) {
    throw BadInput(fmt::format("the queue policy lets no P reach shared queue {}", queue));
  }
  if (queue == 0 && s.layout.lock_covers_idle_lists && reachers.all != s.everyone().members) {
    throw BadInput("the queue policy must let every P reach the queue that locks the idle lists");
  }
  s.shared[queue]->audience = reachers.audience(s);
}

void connect_victim(Scheduler& s, P& victim) {
  Reachers reachers;
  for (const auto& thief : s.ps) {
    if (thief.get() == &victim) continue;
    reachers.add(thief->id, s.policies.steal->reach(thief->id, victim.id));
    thief->victims[victim.id] = reachers.all[thief->id];
  }
  if (reachers.all.none()) return;
  reachers.add(victim.id, Reach::prompt);
  victim.audience = reachers.audience(s);
}

void join_groups(Scheduler& s, P& p) {
  for (const auto& group : s.groups) {
    if (group->members[p.id]) p.groups.push_back(group.get());
  }
  std::stable_sort(p.groups.begin(), p.groups.end(), [](const Group* a, const Group* b) {
    return a->members.count() < b->members.count();
  });
}

void assign_binding(Scheduler& s, P& p) {
  const CpuSet& cpus = s.policies.placement.empty() ? s.config.cpus : s.policies.placement[p.id];
  const auto known = std::find(s.bindings.begin(), s.bindings.end(), cpus);
  p.binding = static_cast<int>(known - s.bindings.begin());
  if (known == s.bindings.end()) s.bindings.push_back(cpus);
  p.cpu.store(cpus[p.id % cpus.size()]);  // A guess, until an M holds it.
  p.node = s.node_of_cpu(p.cpu.peek());
}

}  // namespace

Actor::Actor(Scheduler& scheduler, P* p, Track track)
    : scheduler(scheduler),
      p(p),
      own_view(*this, p != nullptr ? track.index : none),
      log(scheduler.observer, track),
      random(scheduler.config.seed, first_stream + 3 * stream_of(track)),
      delay_sampler(scheduler.policies.measures_waits ? 1 : scheduler.settings.sample_period, 0,
                    Random(scheduler.config.seed, first_stream + 3 * stream_of(track) + 1)),
      time_sampler(scheduler.settings.sample_period, timed_exactly,
                   Random(scheduler.config.seed, first_stream + 3 * stream_of(track) + 2)),
      select_random(scheduler.config.seed, first_select_stream + stream_of(track)) {}

P::P(Scheduler& scheduler, int id)
    : Actor(scheduler, this, {Track::Kind::p, id}),
      has_listeners(!scheduler.policies.listeners.empty() || scheduler.policies.measures_run_time ||
                    scheduler.policies.watches_running_gs),
      tally(id),
      slice(scheduler.policies.preempt->sets_slices()),
      timesheet(scheduler.observer, log,
                Random(scheduler.config.seed, first_timesheet_stream + id)),
      id(id),
      local(scheduler.policies.queue->make_local(id)),
      inbox(std::make_unique<policy::Fifo>(), scheduler.policies.measures_waits, scheduler.sysmon) {
}

Scheduler::Scheduler(const ResolvedConfig& config)
    : config(config),
      most_procs(config.most_procs),
      topology(config.machine->topology()),
      settings(config.settings),
      policies(config.settings, most_procs, topology, config.cpus),
      layout(policies.queue->layout()),
      steal_passes(policies.steal->passes()),
      next_slot_is_stealable(policies.steal->takes_next_slot()),
      steal_sorts_by_hold_back(policies.steal->sorts_by_hold_back()),
      shared(make_shared_queues(*this)),
      idle_lock(layout.lock_covers_idle_lists ? &shared.front()->lock : nullptr),
      observer(config.settings, most_procs),
      gs(layout.lock_covers_free_list ? &shared.front()->lock : nullptr, settings.free_batch),
      stacks(config.settings),
      sysmon_actor(*this, nullptr, {Track::Kind::sysmon}),
      dispatcher_actor(*this, nullptr, dispatcher_track),
      gate_actor(*this, nullptr, {Track::Kind::outside}),
      ties(most_procs, policies.handoff->max_threads() - most_procs),
      outside_threads(config.outside_cpus),
      procs_(config.procs),
      peak_procs_(config.procs) {
  PSet all;
  for (int id = 0; id < most_procs; ++id) {
    assign_binding(*this, *ps.emplace_back(std::make_unique<P>(*this, id)));
    all.set(id);
  }
  group_of(*this, all, nullptr);
  for (int queue = 0; queue < layout.shared_queues; ++queue) connect_shared_queue(*this, queue);
  for (const auto& p : ps) connect_victim(*this, *p);
  for (const auto& p : ps) join_groups(*this, *p);
}

}  // namespace gmplab::core
