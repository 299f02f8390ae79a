#include "scheduler/steal.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "scheduler/activity_scope.hpp"
#include "scheduler/failure.hpp"
#include "scheduler/queues.hpp"
#include "scheduler/solo.hpp"
#include "scheduler/timers.hpp"

namespace gmplab::core {
namespace {

using policy::Place;

std::span<policy::G*> room_for_stolen(P& thief, const P& victim, int queued) {
  const int amount = thief.scheduler.policies.steal->amount(thief.view(Counter::hook_steal_amount),
                                                            victim.id, queued);
  thief.in_transit.resize(std::clamp(amount, 1, queued));
  return thief.in_transit;
}

void sleep_as_thief(P& thief, Duration time) {
  if (time <= Duration(0) || (thief.signal.peek() & P::lasting) != 0) return;
  // While this M counts as spinning, no other is woken to watch the timers.
  if (time > thief.scheduler.settings.sysmon_sleep) {
    time = std::clamp(next_timer(thief.scheduler).when - Clock::now(), Duration(1), time);
  }
  const ActivityScope asleep(Activity::idle);
  leave_company(*current_m());
  platform::sleep(time);
}

// Each of these three leaves its Gs in the thief's `in_transit`, and returns how many.

int steal_from_local_queue(P& thief, P& victim) {
  while (const int queued = victim.local->stealable()) {
    if (const int taken = victim.local->steal(room_for_stolen(thief, victim, queued))) return taken;
  }
  return 0;
}

int steal_from_inbox(P& thief, P& victim) {
  if (victim.inbox.size() == 0) return 0;
  const std::lock_guard held(victim.inbox.lock);
  if (victim.inbox.held_size() == 0) return 0;
  for (policy::G*& g : room_for_stolen(thief, victim, victim.inbox.held_size())) {
    g = &victim.inbox.pop();
  }
  victim.inbox.publish();
  return static_cast<int>(thief.in_transit.size());
}

int steal_from_next_slot(P& thief, P& victim) {
  while (G* g = victim.next.load(std::memory_order_relaxed)) {
    // A G that has just woken another often parks right afterwards, and its own P then runs the
    // woken G. So the thief waits a moment before it takes that G away.
    if (victim.state.load(std::memory_order_relaxed) == P::State::running) {
      sleep_as_thief(thief, thief.scheduler.policies.steal->next_slot_wait(
                                thief.view(Counter::hook_steal_next_slot_wait), victim.id));
    }
    // An update that is bound to fail would end the victim's solo for nothing.
    if (victim.next.load(std::memory_order_relaxed) == g &&
        victim.next.compare_exchange_strong(g, nullptr, std::memory_order_acquire)) {
      thief.in_transit.assign(1, g);
      thief.counters.add(Counter::steals_next_slot);
      return 1;
    }
    if (const int taken = steal_from_local_queue(thief, victim)) return taken;
  }
  return 0;
}

void count_attempt(P& thief, Distance distance) {
  platform::charge(platform::Cost::probe);
  thief.counters.add(Counter::steal_attempts, distance);
}

G* steal_from(P& thief, P& victim, Distance distance, bool last_pass) {
  Scheduler& s = thief.scheduler;
  count_attempt(thief, distance);
  int taken = 0;
  if (victim.local->stealable() > 0) {
    sleep_as_thief(thief, s.policies.steal->nap(thief.view(Counter::hook_steal_nap), victim.id));
    taken = steal_from_local_queue(thief, victim);
  }
  if (taken == 0) taken = steal_from_inbox(thief, victim);
  if (taken == 0 && last_pass && s.next_slot_is_stealable)
    taken = steal_from_next_slot(thief, victim);
  if (taken == 0) return nullptr;

  thief.counters.add(Counter::steals, distance);
  thief.counters.add(Counter::stolen_gs, taken);
  thief.counters.add(Counter::found_stolen);
  thief.log.note({.kind = Event::Kind::stole,
                  .detail = static_cast<std::uint8_t>(distance),
                  .p = victim.id,
                  .number = taken});
  s.policies.steal->on_steal(thief.view(Counter::hook_steal_on_steal), victim.id, taken);
  G* newest = static_cast<G*>(thief.in_transit[taken - 1]);
  if (taken > 1) keep_locally(thief, std::span(thief.in_transit).first(taken - 1));
  return newest;
}

}  // namespace

G* Thief::search(P& p) {
  Scheduler& s = p.scheduler;
  now_ = never;
  holding_back_ = fired_timers_ = false;
  const int last = std::max(s.steal_passes, 1) - 1;
  for (int number = 0; number <= last; ++number) {
    // Timers are left to the end, so that a busy P has had a chance to fire its own.
    fired_timers_ = number == last && fire_all_timers(p);
    if (fired_timers_) return nullptr;
    if (G* g = pass(p, number, number == last)) return g;
  }
  return nullptr;
}

G* Thief::pass(P& p, int number, bool last) {
  Scheduler& s = p.scheduler;
  policy::StealPolicy& policy = *s.policies.steal;
  p.skipped_victims = s.idle.empty_ps(s.most_procs);
  bool tried_shared = s.layout.shared_queues == 1 && s.layout.lock_covers_idle_lists;

  for (int step = 0;; ++step) {
    const int id = policy.victim(p.view(Counter::hook_steal_victim), number, step);
    if (id == none) break;
    if (id < 0 || id >= s.most_procs) {
      fail(s, policy::Kind::steal,
           fmt::format("named P {} as a victim, but the run has {} Ps", id, s.most_procs));
    }
    if (!p.victims[id] || p.skipped_victims.has(id)) continue;
    // The world is being stopped. Seeing this late does no harm, since the search looks again.
    if ((p.signal.peek() & P::halt) != 0) return nullptr;

    P& victim = *s.ps[id];
    const Distance distance = s.topology.distance(p.cpu.peek(), victim.cpu.peek());
    // Before the first steal from another node, try the shared queues of other nodes.
    if (distance == Distance::remote && !std::exchange(tried_shared, true)) {
      if (G* g = take_from_other_shared(p)) return g;
    }
    const auto has_work = [&] {
      count_attempt(p, distance);
      return has_stealable(victim);
    };
    if (held_back(p, policy.hold_back(p.view(Counter::hook_steal_hold_back), id), has_work)) {
      if (saw_work_ != never && s.steal_sorts_by_hold_back) break;
    } else if (G* g = steal_from(p, victim, distance, last)) {
      return g;
    }
  }
  return tried_shared ? nullptr : take_from_other_shared(p);
}

/// Tries the shared queues that the P reaches but that are not among its sources.
G* Thief::take_from_other_shared(P& p) {
  policy::QueuePolicy& policy = *p.scheduler.policies.queue;
  const std::span<const Place> sources = policy.sources(p.view(Counter::hook_queue_sources));
  for (std::size_t i = 0; i < p.shared_queues.size(); ++i) {
    const int index = p.shared_queues[(p.id + i) % p.shared_queues.size()];
    const auto is_this_queue = [&](Place source) {
      return source.kind == Place::Kind::shared && source.index == index;
    };
    if (std::any_of(sources.begin(), sources.end(), is_this_queue)) continue;

    const auto has_work = [&] { return p.scheduler.shared[index]->size() > 0; };
    if (held_back(p, policy.hold_back(p.view(Counter::hook_queue_hold_back), index), has_work))
      continue;
    if (G* g = take_shared(p, index, /*batch=*/true)) {
      p.counters.add(Counter::found_other_shared);
      return g;
    }
  }
  return nullptr;
}

/// True while the thief has to leave some work to nearer Ps, which the steal policy asks it to do
/// for `wait`. The wait begins when the thief first sees such work. It does not look again until
/// the wait is over, because looking would slow those Ps down.
template <class HasWork>
bool Thief::held_back(P& p, Duration wait, HasWork has_work) {
  if (wait <= Duration(0)) return false;
  if (saw_work_ == never) {
    if (!has_work()) return true;
    saw_work_ = now();
    p.counters.add(Counter::hold_backs);
  }
  if (now() - saw_work_ >= wait) return false;
  holding_back_ = true;
  return true;
}

bool Thief::tries_again(M& m) {
  P& p = *m.p;
  if (!holding_back_) {
    saw_work_ = never;
    if (first_failed_ == never) {
      if (!p.scheduler.policies.spin->keep_spinning(p.view(Counter::hook_spin_keep_spinning),
                                                    Duration(0)))
        return false;
      first_failed_ = Clock::now();
    } else if (!p.scheduler.policies.spin->keep_spinning(p.view(Counter::hook_spin_keep_spinning),
                                                         now() - first_failed_)) {
      return false;
    }
  }
  // Long searches are too few to sample, and take much of the time. So the rest of this one is
  // timed.
  p.counters.add(Counter::spin_ns, m.spin_time.stop());
  m.spin_time.start(p.time_sampler.enabled() ? 1 : 0);
  platform::pause(p.scheduler.settings.pauses);
  return true;
}

Time Thief::now() {
  if (now_ == never) now_ = Clock::now();
  return now_;
}

}  // namespace gmplab::core
