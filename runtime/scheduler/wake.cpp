#include "scheduler/wake.hpp"

#include "scheduler/idle.hpp"
#include "scheduler/queues.hpp"
#include "scheduler/threads.hpp"
#include "scheduler/timers.hpp"

namespace gmplab::core {
namespace {

using policy::Wake;

/// Wakes an M to spin on an idle P of the audience, even if others are spinning already.
void wake_another(Actor& actor, Group& audience) {
  HeldIdleLock held(actor.scheduler.idle_lock);
  for (const Group* group = &audience; group != nullptr; group = group->wider) {
    if (P* p = take_idle_to_wake(actor, *group, held)) {
      count_spinner(*p);
      return start_m(actor, {.p = p, .spinning = true}, std::move(held));
    }
  }
}

/// Whether one of these Ps is awake, and so will see the new work before it goes idle: in its
/// search, or in its second look. One that parks instead wakes another.
bool has_awake_member(const Group& reachers, const Actor& actor) {
  if (actor.p != nullptr && reachers.members[actor.p->id]) return true;
  const int idle = reachers.idle.load();
  return reachers.serving.load() > idle;
}

void note_declined(Actor& actor) {
  actor.counters.add(Counter::wakes_declined);
  if (actor.scheduler.settings.verify) actor.scheduler.wake_declined.store(true);
}

[[gnu::noinline]] void consult_and_wake(Actor& actor, Group& audience, policy::Reason reason) {
  Scheduler& s = actor.scheduler;
  // If only idle Ps reach the work, a policy that declined to wake one would strand the G.
  const bool is_a_choice = has_awake_member(audience.widest(), actor);
  const Wake by_default =
      reason == policy::Reason::polled ? Wake::always() : Wake::unless_spinning();
  const Wake wake =
      is_a_choice ? s.policies.spin->wake(actor.view(Counter::hook_spin_wake), reason) : by_default;
  if (wake.kind == Wake::Kind::unless_spinning) return wake_spinner(actor, audience);
  if (wake.kind == Wake::Kind::always) return wake_another(actor, audience);

  note_declined(actor);
  if (wake.kind == Wake::Kind::within) s.sysmon.request_wake_up_by(later(Clock::now(), wake.delay));
}

void wake_if_any_is_idle(Actor& actor, Group& audience, policy::Reason reason) {
  if (audience.idle.load() != 0 || (audience.wider != nullptr && audience.wider->idle.load() != 0))
      [[unlikely]] {
    consult_and_wake(actor, audience, reason);
  }
}

}  // namespace

void announce(Actor& actor, Group& audience, policy::Reason reason) {
  solo_fence();  // Pairs with the one in `look_again`.
  wake_if_any_is_idle(actor, audience, reason);
}

void announce_after_update(Actor& actor, Group& audience, policy::Reason reason) {
  platform::fence_after_update();
  wake_if_any_is_idle(actor, audience, reason);
}

void announce_to(Actor& actor, P& target, bool is_first, policy::Reason reason) {
  platform::fence_after_update();
  // The P takes its whole inbox, so those who add to it need not queue for the idle lock as well.
  if (is_first && target.state.load() == P::State::idle) {
    HeldIdleLock held(actor.scheduler.idle_lock);
    if (take_idle(target, held)) return start_m(actor, {.p = &target}, std::move(held));
  }
  if (target.audience != nullptr) wake_if_any_is_idle(actor, *target.audience, reason);
}

void wake_spinner(Actor& actor, Group& audience) {
  for (Group* group = &audience; group != nullptr; group = group->wider) {
    if (group->spinning.load() != 0) return;
    if (group->idle.load() == 0) continue;
    // The spinner is counted first, so that of many threads with new work only one takes the lock.
    int nobody = 0;
    if (!group->spinning.compare_exchange_strong(nobody, 1)) return;

    HeldIdleLock held(actor.scheduler.idle_lock);
    if (P* p = take_idle_to_wake(actor, *group, held)) {
      for (Group* other : p->groups) {
        if (other != group) other->spinning.fetch_add(1);
      }
      return start_m(actor, {.p = p, .spinning = true}, std::move(held));
    }
    // No P is idle after all. The count is undone under the lock, so that the next P to go idle
    // does not leave its second look to a spinner that does not exist.
    group->spinning.fetch_sub(1);
  }
}

void wake_for_queued_work(Actor& actor) {
  const detail::InCompany to_see_a_soloists_gs;
  platform::fence();
  for (const auto& queue : actor.scheduler.shared) {
    if (queue->size() > 0) wake_spinner(actor, *queue->audience);
  }
  for (const auto& p : actor.scheduler.ps) {
    if (p->audience != nullptr && has_stealable(*p)) wake_spinner(actor, *p->audience);
  }
}

void count_spinner(P& p) {
  for (Group* group : p.groups) group->spinning.fetch_add(1);
}

void uncount_spinner(P& p) {
  for (Group* group : p.groups) group->spinning.fetch_sub(1);
}

void begin_spinning(M& m) {
  m.spinning = true;
  m.p->timesheet.turn_to(Activity::searching);
  m.p->counters.add(Counter::spins);
  m.spin_time.start(m.p->time_sampler.pick());
}

void end_spinning(M& m, P& p) {
  m.spinning = false;
  uncount_spinner(p);
}

void wake_successor(P& p) {
  Scheduler& s = p.scheduler;
  if (s.everyone().idle.load() == 0) return;
  if (s.policies.spin->wakes_successor(p.view(Counter::hook_spin_wakes_successor))) {
    for (Group* group : p.groups) wake_spinner(p, *group);
    return;
  }
  note_declined(p);
  watch_remaining_timers(p);  // The spinner may have been woken to do that.
}

}  // namespace gmplab::core
