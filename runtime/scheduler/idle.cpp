#include "scheduler/idle.hpp"

#include "scheduler/checkpoint.hpp"
#include "scheduler/failure.hpp"
#include "scheduler/parked_ps.hpp"
#include "scheduler/queues.hpp"
#include "scheduler/timers.hpp"
#include "scheduler/wake.hpp"

namespace gmplab::core {
namespace {

template <class Wanted>
P* take_latest_idle(Scheduler& s, Wanted wanted, const HeldIdleLock& held) {
  P* p = s.idle.take_p(wanted, held);
  if (p == nullptr) return nullptr;
  s.sysmon.wake_if_dozing(held);
  if (s.policies.wants_dispatcher) s.dispatcher.wake_if_dozing(held);
  return p;
}

/// One M's look at every queue that its former P reaches.
class SecondLook {
 public:
  SecondLook(Actor& actor, P& p, bool was_spinning)
      : actor_(actor), s_(actor.scheduler), p_(p), was_spinning_(was_spinning) {}

  std::optional<Assignment> run() {
    // Thieves skipped this P while it was idle, so they may have missed the Gs in its inbox. The M
    // resumes as a spinner, because a spinner that finds work wakes another for what is left.
    if (p_.inbox.size() > 0 && take_back_or_wake(p_.audience)) {
      return resume(was_spinning_ || p_.audience != nullptr);
    }

    for (const int index : p_.shared_queues) {
      LockedQueue& queue = *s_.shared[index];
      // A queue that shares the idle lock was empty when the P went idle, and whoever pushes to it
      // later is sure to see that the P is idle.
      if (!was_spinning_ && s_.idle_lock.is(queue.lock)) continue;
      if (must_check(*queue.audience) && queue.size() > 0 && take_back_or_wake(queue.audience)) {
        return resume(true);
      }
    }

    // The former P counts too: another M may have taken it and filled its queue by now.
    PSet watched = p_.victims;
    watched[p_.id] = p_.audience != nullptr;
    if (watched.none()) return std::nullopt;
    const PMask::Snapshot empty = s_.idle.empty_ps(s_.most_procs);
    for (const auto& victim : s_.ps) {
      if (!watched[victim->id] || empty.has(victim->id) || !must_check(*victim->audience)) continue;
      if (has_stealable(*victim) && take_back_or_wake(victim->audience)) return resume(true);
    }
    return std::nullopt;
  }

 private:
  /// Whether this M has to check a queue with this audience. An M that was spinning always does,
  /// because new work woke nobody while it spun. Any other M can leave the queue to a spinner, if
  /// there is one, since that spinner will take its own second look.
  bool must_check(Group& audience) {
    if (was_spinning_) return true;
    Group* group = audience.members[p_.id] ? &audience : audience.wider;
    if (std::exchange(last_group_, group) != group) has_no_spinner_ = group->spinning.load() == 0;
    return has_no_spinner_;
  }

  /// True if the M has its P back.
  bool take_back_or_wake(Group* audience) {
    if (take_idle(p_, HeldIdleLock(s_.idle_lock))) return true;
    if (audience != nullptr) wake_spinner(actor_, *audience);
    return false;
  }

  Assignment resume(bool spinning) {
    actor_.counters.add(Counter::relooks_queues);
    if (spinning) count_spinner(p_);
    return {.p = &p_, .spinning = spinning};
  }

  Actor& actor_;
  Scheduler& s_;
  P& p_;
  bool was_spinning_;
  // Most queues have the same audience, so the last answer of `must_check` is kept.
  Group* last_group_ = nullptr;
  bool has_no_spinner_ = false;
};

}  // namespace

void put_idle(P& p, const HeldIdleLock& held) {
  Scheduler& s = p.scheduler;
  if (s.world_stop.in_progress(held)) return s.world_stop.add({.p = &p}, held);
  p.timesheet.turn_to(Activity::idle);
  p.slice.end();
  forget_timers_if_none(p);
  (p.signal.peek() & P::park) != 0 ? s.idle.add_parked(p, held) : s.idle.add(p, held);
}

P* take_idle(Scheduler& s, const Group& group, const HeldIdleLock& held) {
  const auto is_member = [&](const P* p) { return group.members[p->id]; };
  return take_latest_idle(s, is_member, held);
}

P* take_idle_to_wake(Actor& actor, const Group& group, const HeldIdleLock& held) {
  Scheduler& s = actor.scheduler;
  if (!s.policies.chooses_idle_p) return take_idle(s, group, held);
  const std::span<const int> ps = s.idle.numbers_of_ps(group.members, held);
  if (ps.empty()) return nullptr;
  const int id = s.policies.spin->choose_idle_p(actor.view(Counter::hook_spin_choose_idle_p), ps);
  if (std::ranges::find(ps, id) == ps.end()) {
    fail(s, policy::Kind::spin, "chose to wake P {}, which it was not offered", id);
  }
  take_idle(*s.ps[id], held);
  return s.ps[id].get();
}

bool take_idle(P& p, const HeldIdleLock& held) {
  const auto is_this_p = [&](const P* other) { return other == &p; };
  return take_latest_idle(p.scheduler, is_this_p, held) != nullptr;
}

P* take_idle_near(P& wanted, const HeldIdleLock& held) {
  const bool ps_are_pinned = wanted.scheduler.bindings.size() > 1;
  if ((ps_are_pinned || wanted.audience == nullptr) && take_idle(wanted, held)) return &wanted;
  for (const Group* group : wanted.groups) {
    if (P* p = take_idle(wanted.scheduler, *group, held)) return p;
  }
  return nullptr;
}

void acquire(M& m, P& p) {
  m.p = &p;
  m.tally = p.tally;
  listen_to(m, p);
  p.holder.store(&m, std::memory_order_release);
  m.is_on_former_cpus = false;
  m.self.log.note({.kind = Event::Kind::took, .p = p.id});
  if (m.binding != p.binding) {
    platform::bind(p.scheduler.bindings[p.binding]);
    m.binding = p.binding;
    p.counters.add(Counter::rebinds);
  }
  if (p.confirmed_binding.empty()) p.confirmed_binding = platform::binding();
  update_cpu(p);
}

std::optional<Assignment> look_again(Actor& actor, P& p, bool was_spinning) {
  platform::fence();  // Pairs with the one in `announce`.
  if (p.is_asked_to_park()) {
    // Sysmon may have planned its sleep before this P's timers were its to fire.
    if (p.earliest_timer.load() != never) p.scheduler.sysmon.wake();
    wake_others_for_parked_p(actor);
    return std::nullopt;
  }
  return SecondLook(actor, p, was_spinning).run();
}

}  // namespace gmplab::core
