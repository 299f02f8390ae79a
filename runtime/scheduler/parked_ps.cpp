#include "scheduler/parked_ps.hpp"

#include <algorithm>

#include "scheduler/idle.hpp"
#include "scheduler/queues.hpp"
#include "scheduler/timers.hpp"
#include "scheduler/wake.hpp"

namespace gmplab::core {
namespace {

bool is_last_to_reach_a_queue(const P& p) {
  const auto has_only_p = [&](int index) {
    return p.scheduler.shared[index]->audience->widest().serving.load() == 1;
  };
  return std::ranges::any_of(p.shared_queues, has_only_p);
}

void place_again(Actor& actor, const std::vector<policy::G*>& gs) {
  for (policy::G* g : gs) make_runnable(actor, static_cast<G&>(*g), policy::Reason::evicted);
}

}  // namespace

bool park(Actor& actor, P& p, const HeldServiceLock& /*held*/) {
  Scheduler& s = actor.scheduler;
  if (p.id >= s.procs() || p.is_asked_to_park() || is_last_to_reach_a_queue(p)) return false;
  actor.counters.add(Counter::p_parks);
  const std::vector<policy::G*> sent = close_inbox(p);
  HeldIdleLock held(s.idle_lock);
  // `serving` falls before `idle` does, so that this P is never taken for one that is awake.
  for (Group* group : p.groups) group->serving.fetch_sub(1);
  p.signal.fetch_or(P::park);
  const bool was_idle = s.idle.take_p([&](const P* other) { return other == &p; }, held) != nullptr;
  if (was_idle) s.idle.add_parked(p, held);
  held.unlock();
  place_again(actor, sent);
  // Work may have been left to this P because it was awake, or be on its way to wake it.
  wake_others_for_parked_p(actor);
  return true;
}

bool grant(Actor& actor, P& p, const HeldServiceLock& /*held*/) {
  Scheduler& s = actor.scheduler;
  if (!p.is_asked_to_park()) return false;
  actor.counters.add(Counter::p_grants);
  {
    const HeldIdleLock held(s.idle_lock);
    p.signal.fetch_and(~P::park);
    for (Group* group : p.groups) group->serving.fetch_add(1);
    if (s.idle.take_parked(p, held)) put_idle(p, held);
  }
  open_inbox(p);
  wake_others_for_parked_p(actor);
  return true;
}

[[gnu::noinline]] void evict_gs(M& m) { place_again(m.self, take_queued_gs(*m.p)); }

void wake_others_for_parked_p(Actor& actor) {
  wake_for_queued_work(actor);
  if (actor.scheduler.everyone().idle.load() > 0) watch_remaining_timers(actor);
}

void count_serving(Scheduler& s) {
  for (const auto& group : s.groups) {
    const auto serves = [&](const auto& p) {
      return group->members[p->id] && p->id < s.procs() && !p->is_asked_to_park();
    };
    group->serving.store(static_cast<int>(std::ranges::count_if(s.ps, serves)));
  }
}

Time next_parked_timer(const Scheduler& s) {
  Time earliest = never;
  s.idle.for_each_parked(s.most_procs, [&](int id) {
    earliest = std::min(earliest, s.ps[id]->earliest_timer.load());
  });
  return earliest;
}

void fire_parked_timers(Actor& actor) {
  const Scheduler& s = actor.scheduler;
  s.idle.for_each_parked(s.most_procs, [&](int id) { fire_timers_of(actor, *s.ps[id]); });
}

}  // namespace gmplab::core
