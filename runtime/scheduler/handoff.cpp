// Into a blocking call and out of it, and what becomes of the P meanwhile.

#include "scheduler/handoff.hpp"

#include <gmplab/blocking.hpp>

#include "scheduler/checkpoint.hpp"
#include "scheduler/dispatch.hpp"
#include "scheduler/failure.hpp"
#include "scheduler/idle.hpp"
#include "scheduler/marking.hpp"
#include "scheduler/polling.hpp"
#include "scheduler/queues.hpp"
#include "scheduler/threads.hpp"
#include "scheduler/timers.hpp"
#include "scheduler/turns.hpp"
#include "scheduler/wake.hpp"

namespace gmplab::core {
namespace {

void enter_call(M& m, Site site) {
  P& p = *m.p;
  G& g = *m.g;
  p.counters.add(Counter::blocking_calls);
  note_stop(p, g, policy::Stop::blocked);
  g.state = G::State::in_call;
  const bool release = p.scheduler.policies.handoff->releases_on_entry(
      p.view(Counter::hook_handoff_releases_on_entry), g, site);
  m.last_p = std::exchange(m.p, nullptr);
  m.self.log.note({.kind = Event::Kind::called, .g = g.id});
  if (release) {
    p.state.store(P::State::searching, std::memory_order_relaxed);
    hand_off(m.self, p);
  } else {
    p.calls.store(p.calls.peek() + 1, std::memory_order_relaxed);
    p.state.store(P::State::in_call, std::memory_order_release);
  }
  if (p.scheduler.policies.times_calls) {
    m.call_site = site;
    m.call_began = Clock::now();
  }
}

/// A P for an M whose call has returned. That is the P from before the call, if it is still in a
/// blocking call, even if that is by now another M's. Otherwise it is an idle P, or null.
P* regain_p(M& m) {
  P& before = *m.last_p;
  Scheduler& s = before.scheduler;
  P::State expected = P::State::in_call;
  if (before.state.load(std::memory_order_relaxed) == expected &&
      before.state.compare_exchange_strong(expected, P::State::running)) {
    before.counters.add(Counter::returns_own_p);
    return &before;
  }
  if (s.everyone().idle.load() == 0) return nullptr;

  HeldIdleLock held(s.idle_lock);
  P* p = take_idle_near(before, held);
  if (p == nullptr) return nullptr;
  p->state.store(P::State::running, std::memory_order_relaxed);
  p->calls.store(p->calls.peek() + 1, std::memory_order_relaxed);  // The watchdog looks at this.
  p->counters.add(Counter::returns_idle_p);
  held.unlock();
  begin_slice(*p, *m.g);
  return p;
}

void leave_call(M& m) {
  if (const Mix& policies = m.self.scheduler.policies; policies.times_calls) {
    policies.handoff->on_return(m.self.view(Counter::hook_handoff_on_return), *m.g, m.call_site,
                                Clock::now() - m.call_began);
  }
  P* p = regain_p(m);
  if (p == nullptr) {
    m.self.counters.add(Counter::returns_queued);
    m.self.log.note({.kind = Event::Kind::left});
    return depart(m, {Departure::Kind::lost_p});
  }
  acquire(m, *p);
  note_run(*p, *m.g);
  pass_checkpoint(m);
}

}  // namespace

void hand_off(Actor& actor, P& p) {
  Scheduler& s = actor.scheduler;
  LockedQueue& global = *s.shared.front();
  p.counters.add(Counter::handoffs);
  p.timesheet.turn_to(Activity::idle);  // Until an M has woken for it.
  actor.log.note({.kind = Event::Kind::handed_off, .p = p.id});
  const bool work_waits = has_work(p) || has_mark_work(s);
  const bool may_spin = s.policies.spin->may_spin(p.view(Counter::hook_spin_may_spin));

  HeldIdleLock held(s.idle_lock);
  // An M that was woken now could pick a tied G, whose M would hand the P off again, and so on.
  if (s.world_stop.in_progress(held)) return put_idle(p, held);
  // The M gives the P's Gs to others, and makes sure that those are awake.
  if (p.is_asked_to_park()) return start_m(actor, {.p = &p}, std::move(held));

  const bool shared_work = s.layout.lock_covers_idle_lists && global.held_size() > 0;
  if (shared_work && s.layout.assigns_on_handoff) {
    G& g = global.pop();
    global.publish();
    return start_m(actor, {.p = &p, .g = &g}, std::move(held));
  }
  if (work_waits || shared_work) return start_m(actor, {.p = &p}, std::move(held));

  // No M is looking for work, and there is no idle P that could be woken to look. So this P does.
  if (may_spin && s.idle.ps(held).empty() && s.everyone().spinning.load() == 0) {
    count_spinner(p);
    return start_m(actor, {.p = &p, .spinning = true}, std::move(held));
  }
  // Every other P is idle, and no M watches the timers and the network. So this P's M will.
  if (std::ssize(s.idle.ps(held)) + s.idle.parked() == s.procs() - 1 &&
      s.watcher.m(held) == nullptr && (may_spin || waits_for_network(s))) {
    return start_m(actor, {.p = &p}, std::move(held));
  }

  actor.log.note({.kind = Event::Kind::shelved, .p = p.id});
  put_idle(p, held);
  held.unlock();
  if (const std::optional<Assignment> again = look_again(actor, p, /*was_spinning=*/false)) {
    return start_m(actor, *again, HeldIdleLock(s.idle_lock));
  }
  watch_remaining_timers(actor);
}

}  // namespace gmplab::core

namespace gmplab::detail {

BlockingCall::BlockingCall(Site site) {
  checkpoint_if_g();
  core::M* m = core::m_if_running();
  outermost_ = m != nullptr;
  if (!outermost_) return;
  const int error = errno;
  try {
    core::enter_call(*m, site);
  } catch (...) {
    core::fail_with_exception();
  }
  errno = error;
}

BlockingCall::~BlockingCall() {
  if (!outermost_) return;
  const int error = errno;
  core::leave_call(*core::current_m());
  errno = error;  // The G may be on another thread by now, which has its own errno.
}

}  // namespace gmplab::detail
