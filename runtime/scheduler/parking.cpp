#include "scheduler/parking.hpp"

#include <algorithm>

#include "scheduler/idle.hpp"
#include "scheduler/polling.hpp"
#include "scheduler/solo.hpp"
#include "scheduler/threads.hpp"
#include "scheduler/timers.hpp"
#include "scheduler/wake.hpp"

namespace gmplab::core {
namespace {

void wait_at_timer_resolution(M& m, Time now, Time deadline) {
  leave_company(m);
  const Duration unit = m.self.scheduler.settings.timer_resolution;
  if (deadline == never) return wait_as_watcher(m, never);
  if (unit == Duration(0)) {
    const platform::ExactTimers exact;
    return wait_as_watcher(m, deadline);
  }
  // As in Go's poller, a wait is rounded down to whole units, but is at least one.
  wait_as_watcher(m, later(now, std::max(unit, (deadline - now) / unit * unit)));
}

/// Sleeps until the watched timer is due or the network has Gs ready. False if another thread has
/// dismissed the M instead, to give it a P.
bool watch(M& m) {
  Scheduler& s = m.self.scheduler;
  while (true) {
    const Time until = s.watcher.wakes_at();
    const Time now = Clock::now();
    if (now < until) wait_at_timer_resolution(m, now, until);
    m.bell.fetch_and(~M::look_again);

    const HeldIdleLock held(s.idle_lock);
    if (s.watcher.m(held) != &m) return false;
    if (!m.self.polled.empty() || s.watcher.wakes_at(held) <= Clock::now()) {
      s.watcher.dismiss(held);
      return true;
    }
  }
}

/// An idle P on which to run the Gs that the M has polled. If no P is idle, it queues the Gs.
std::optional<Assignment> find_p_for_polled(M& m) {
  if (m.self.polled.empty()) return std::nullopt;
  Scheduler& s = m.self.scheduler;
  P* p = take_idle_near(*s.ps[m.self.polled.front()->last_p], HeldIdleLock(s.idle_lock));
  if (p != nullptr) return Assignment{.p = p, .for_timers = true, .polled = true};
  queue_polled(m.self);
  return std::nullopt;
}

/// If there is a watcher that would sleep past `when`, it now wakes by then.
void hurry_watcher(Watcher& watcher, Time when, HeldIdleLock held) {
  M* m = watcher.m(held);
  if (m == nullptr || when >= watcher.wakes_at(held)) return;
  watcher.appoint(*m, when, held);
  held.unlock();
  ring_watcher(*m, M::look_again);
}

}  // namespace

std::optional<Assignment> watch_or_join_idle_ms(M& m) {
  Scheduler& s = m.self.scheduler;
  while (true) {
    const NextTimer timer = next_timer(s);
    HeldIdleLock held(s.idle_lock);
    m.is_on_former_cpus = false;
    if (s.run_is_over()) return Assignment{};
    if (std::optional<Assignment> waiting = s.threads.take_waiting(held)) {
      waiting->for_timers = true;
      return waiting;
    }

    // While every P is busy, each fires its own timers.
    const bool timer_needs_m = timer.when != never && !s.idle.ps(held).empty();
    if (timer_needs_m && timer.when <= Clock::now()) {
      return Assignment{.p = take_idle_near(*timer.owner, held), .for_timers = true};
    }

    m.self.counters.add(Counter::m_parks);
    if (s.watcher.m(held) != nullptr || !(timer_needs_m || waits_for_network(s))) {
      s.idle.add(m, held);
      hurry_watcher(s.watcher, timer.when, std::move(held));
      return std::nullopt;
    }

    s.watcher.appoint(m, timer_needs_m ? timer.when : never, held);
    held.unlock();
    if (!watch(m)) {
      queue_polled(m.self);
      return std::nullopt;
    }
    if (const std::optional<Assignment> assignment = find_p_for_polled(m)) return assignment;
  }
}

Assignment sleep_until_assigned(M& m) {
  leave_company(m);
  platform::take_throttled_time();  // It had no P then, so its next P is not to be charged.
  while ((m.bell.exchange(0, std::memory_order_acquire) & M::assigned) == 0) {
    platform::futex_wait(m.bell, 0);
  }
  m.woken_for_work = true;
  return m.assignment;
}

void watch_for(Actor& actor, Time when) {
  Scheduler& s = actor.scheduler;
  platform::fence();  // A new timer is new work, so it follows the same protocol as `announce`.
  const Time until = s.watcher.wakes_at();
  if (until <= when) return;
  if (until != never || s.network.get() != nullptr) {
    HeldIdleLock held(s.idle_lock);
    if (s.watcher.m(held) != nullptr) return hurry_watcher(s.watcher, when, std::move(held));
  }
  wake_spinner(actor, s.everyone());  // That M will find no work, and so become the watcher.
}

}  // namespace gmplab::core
