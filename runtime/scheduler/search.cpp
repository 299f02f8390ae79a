// The search for a G to run. `search`, near the end, has its steps in order.

#include "scheduler/search.hpp"

#include "scheduler/idle.hpp"
#include "scheduler/queues.hpp"
#include "scheduler/steal.hpp"
#include "scheduler/threads.hpp"
#include "scheduler/wake.hpp"
#include "timers/timers.hpp"

namespace gmplab::core {
namespace {

using policy::Place;

Found counted(P& p, Counter where, policy::G* g) {
  if (g != nullptr) p.counters.add(where);
  return {static_cast<G*>(g), where == Counter::found_next};
}

/// Also tells the watchdog that this P is alive.
bool told_to_stop(P& p) {
  const std::uint32_t signal = p.signal.load(std::memory_order_relaxed);
  if ((signal & P::ping) != 0) p.signal.fetch_and(~P::ping);
  return (signal & P::stop) != 0;
}

Found take_overdue(P& p) {
  const int queue = p.scheduler.policies.queue->overdue(p.view(), p.tick.peek());
  if (queue == none) return {};
  return counted(p, Counter::found_overdue, take_shared(p, queue, /*batch=*/false));
}

Found take_from(P& p, Place source) {
  switch (source.kind) {
    case Place::Kind::next:
      return counted(p, Counter::found_next, take_next_slot(p));
    case Place::Kind::local:
      return counted(p, Counter::found_local, p.local->pop());
    case Place::Kind::shared:
      return counted(p, Counter::found_shared, take_shared(p, source.index, /*batch=*/true));
    default:
      fail("a queue policy's sources can only be the next slot, the local queue and shared queues");
  }
}

Found take_from_sources(P& p) {
  bool saw_next = false;
  bool saw_local = false;
  for (const Place source : p.scheduler.policies.queue->sources(p.view())) {
    if (const Found found = take_from(p, source)) return found;
    saw_next |= source.kind == Place::Kind::next;
    saw_local |= source.kind == Place::Kind::local;
  }
  // A P never goes idle on Gs of its own, whatever the policy has left out.
  if (const Found found = saw_next ? Found{} : take_from(p, Place::next())) return found;
  return saw_local ? Found{} : take_from(p, Place::local());
}

bool may_steal(M& m) {
  P& p = *m.p;
  if (p.state.peek() != P::State::searching) {
    p.state.store(P::State::searching, std::memory_order_relaxed);
  }
  if (!m.spinning && p.scheduler.policies.spin->may_spin(p.view())) {
    count_spinner(p);
    begin_spinning(m);
  }
  return m.spinning;
}

/// Makes the P idle, unless the queue that shares the idle lock turns out to have a G.
Found give_up_p(M& m) {
  P& p = *m.p;
  Scheduler& s = p.scheduler;
  LockedQueue& first = *s.shared.front();
  IdleHold held(s.idle_lock);
  if (s.layout.lock_covers_idle_lists && first.held_size() > 0) {
    return counted(p, Counter::found_shared, &take_shared_locked(p, first, /*batch=*/true, held));
  }
  if (s.layout.lock_covers_idle_lists) settle_free_gs(p, first);
  if (m.spinning) p.counters.add(Counter::spin_ns, m.spin_time.stop());
  if (std::exchange(m.fruitless, false)) p.counters.add(Counter::wakes_useless);
  m.p = nullptr;
  put_idle(p);
  return {};
}

/// For an M that has just given up `p`: the same P again if work has come, or else a sleep.
Assignment look_again_or_park(M& m, P& p) {
  const bool was_spinning = m.spinning;
  if (was_spinning) end_spinning(m, p);
  if (const std::optional<Assignment> again = look_again(m.self, p, was_spinning)) return *again;
  return park_m(m);
}

Found search(M& m) {
  Thief thief;
  while (m.p != nullptr && !told_to_stop(*m.p)) {
    P& p = *m.p;
    locate(p);

    // 1. Take in what has arrived: timers that are due, and the inbox.
    fire_own_timers(p);
    drain_inbox(p);

    // 2. Now and then a shared queue goes first, so that busy Ps cannot starve it.
    if (const Found found = take_overdue(p)) return found;

    // 3. The P's sources. In Go: the next slot, the local queue, a batch of the global queue.
    if (const Found found = take_from_sources(p)) return found;

    // 4. Spin: steal from other Ps, and fire their timers.
    if (may_steal(m)) {
      if (G* g = thief.search(p)) return {g};
      if (thief.tries_again(m)) continue;
    }

    // 5. The global queue again, and give up the P.
    if (const Found found = give_up_p(m)) return found;

    // 6. Without a P: every queue again. Then sleep, until a timer if no other M watches them.
    if (const Found found = take_up(m, look_again_or_park(m, p))) return found;
    thief = {};
  }
  return {};
}

}  // namespace

Found take_up(M& m, const Assignment& assignment) {
  if (assignment.p == nullptr) return {};
  P& p = *assignment.p;
  acquire(m, p);
  if (assignment.spinning) begin_spinning(m);
  if (assignment.for_timers) {
    fire_all_timers(p);
    watch_remaining_timers(p);
  }
  if (assignment.g == nullptr) return {};
  m.fruitless = false;
  return counted(p, Counter::found_assigned, assignment.g);
}

Found find_work(M& m) {
  if (m.p == nullptr) {
    if (const Found assigned = take_up(m, park_m(m))) return assigned;
  }
  const Found found = search(m);
  if (!found) return {};
  m.fruitless = false;
  if (m.spinning) {
    m.p->counters.add(Counter::spin_ns, m.spin_time.stop());
    end_spinning(m, *m.p);
    wake_successor(*m.p);
  }
  return found;
}

}  // namespace gmplab::core
