#include "scheduler/timers.hpp"

#include <algorithm>
#include <gmplab/detail/race.hpp>
#include <mutex>

#include "scheduler/parking.hpp"
#include "scheduler/queues.hpp"

namespace gmplab::core {
namespace {

void publish_earliest(P& p) {
  const Time earliest = p.timers.earliest();
  if (earliest != p.earliest_timer.peek())
    p.earliest_timer.store(earliest, std::memory_order_release);
}

/// The G that a timer wakes, or null if the timer was a timeout and something else came first. The
/// caller holds the heap's lock. That keeps the `Race` alive, as its G needs the lock to disarm.
G* expire(detail::TimerNode& timer) {
  if (timer.race == nullptr) return timer.g;
  return timer.race->claim(detail::Race::timed_out) ? timer.race->finish() : nullptr;
}

/// True if a G was woken. `now` may be `never`, and is then read from the clock if it is needed.
bool fire_due(Actor& firer, P& owner, Time& now) {
  bool fired = false;
  while (true) {
    const Time earliest = owner.earliest_timer.load(std::memory_order_acquire);
    if (earliest == never) return fired;
    if (now == never) now = Clock::now();
    if (now < earliest) return fired;

    std::unique_lock held(owner.timer_lock);
    if (now < owner.timers.earliest()) return fired;
    detail::TimerNode& timer = owner.timers.top();
    owner.timers.erase(timer);
    publish_earliest(owner);
    G* const woken = expire(timer);
    held.unlock();

    firer.counters.add(Counter::timers_fired);
    if (woken == nullptr) continue;
    G& g = *woken;
    const bool is_new = g.waits_for == detail::WaitReason::timer;
    if (is_new) firer.counters.add(Counter::spawns);
    make_runnable(firer, g, is_new ? policy::Reason::spawned : policy::Reason::woken);
    fired = true;
  }
}

}  // namespace

void arm_timer(P& p, detail::TimerNode& timer, Time when) {
  Scheduler& s = p.scheduler;
  p.counters.add(Counter::timers_armed);
  timer.p = p.id;
  if (!s.ps_with_timers.has(p.id)) s.ps_with_timers.set(p.id);
  {
    const std::lock_guard held(p.timer_lock);
    const bool is_earliest = when < p.timers.earliest();
    p.timers.insert(timer, when);
    if (!is_earliest) return;
    publish_earliest(p);
  }
  watch_for(p, when);
}

void fire_own_and_retired_timers(P& p) {
  Time now = never;
  const Scheduler& s = p.scheduler;
  for (int id = p.id; id < s.most_procs; id += s.procs()) fire_due(p, *s.ps[id], now);
}

void fire_timers_of(Actor& firer, P& owner) {
  Time now = never;
  fire_due(firer, owner, now);
}

bool fire_all_timers(P& p) {
  Scheduler& s = p.scheduler;
  Time now = never;
  bool fired = false;
  s.ps_with_timers.for_each(s.most_procs,
                            [&](int owner) { fired |= fire_due(p, *s.ps[owner], now); });
  return fired;
}

void forget_timers_if_none(P& p) {
  PMask& mask = p.scheduler.ps_with_timers;
  if (mask.has(p.id) && p.earliest_timer.load() == never) mask.clear(p.id);
}

NextTimer next_timer(Scheduler& s) {
  NextTimer next;
  s.ps_with_timers.for_each(s.most_procs, [&](int owner) {
    const Time when = s.ps[owner]->earliest_timer.load();
    if (when < next.when) next = {when, s.ps[owner].get()};
  });
  return next;
}

void watch_remaining_timers(Actor& actor) {
  const Time when = next_timer(actor.scheduler).when;
  if (when != never) watch_for(actor, when);
}

bool disarm_timer(Scheduler& s, detail::TimerNode& timer) {
  P& owner = *s.ps[timer.p];
  const std::lock_guard held(owner.timer_lock);
  if (timer.position == detail::TimerNode::unarmed) return false;
  owner.timers.erase(timer);
  publish_earliest(owner);
  return true;
}

}  // namespace gmplab::core
