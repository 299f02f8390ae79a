// The search for a G to run: Go's `findRunnable`. `search_nearby` and `search`, at the end of this
// file, list its thirteen steps in order.

#include "scheduler/search.hpp"

#include "scheduler/idle.hpp"
#include "scheduler/marking.hpp"
#include "scheduler/parked_ps.hpp"
#include "scheduler/parking.hpp"
#include "scheduler/polling.hpp"
#include "scheduler/queues.hpp"
#include "scheduler/sources.hpp"
#include "scheduler/steal.hpp"
#include "scheduler/timers.hpp"
#include "scheduler/wake.hpp"

namespace gmplab::core {
namespace {

/// Also tells the watchdog that this P is alive, and answers a request to choose again. A request
/// to end a time slice that is already over goes too, or Gs that pass no checkpoint would leave it
/// there and make every search the long one. If a new one is lost with it, sysmon asks again.
std::uint32_t read_signal(P& p) {
  const std::uint32_t signal = p.signal.load(std::memory_order_relaxed);
  if (signal == 0) return 0;
  const bool is_outdated = p.expired_tick.load() != p.tick.peek();
  const std::uint32_t answered = P::ping | P::choose_again | (is_outdated ? P::preempt : 0);
  if ((signal & answered) != 0) p.signal.fetch_and(~answered);
  return signal;
}

/// Makes the M a spinner if the spin policy allows it. True if it is one now.
bool try_to_spin(M& m) {
  P& p = *m.p;
  if (p.state.peek() != P::State::searching) {
    p.state.store(P::State::searching, std::memory_order_relaxed);
    for (policy::Policy* listener : p.scheduler.policies.listeners) {
      listener->on_out_of_work(p.view(Counter::hook_on_out_of_work));
    }
  }
  if (!m.spinning && p.scheduler.policies.spin->may_spin(p.view(Counter::hook_spin_may_spin))) {
    count_spinner(p);
    begin_spinning(m);
  }
  return m.spinning;
}

/// Makes the P idle, unless the queue that shares the idle lock turns out to have a G.
Found give_up_p(M& m) {
  P& p = *m.p;
  Scheduler& s = p.scheduler;
  HeldIdleLock held(s.idle_lock);
  if (LockedQueue& global = *s.shared.front(); s.layout.lock_covers_idle_lists) {
    if (global.held_size() > 0 && !s.world_stop.in_progress(held) && !p.is_asked_to_park()) {
      p.counters.add(Counter::relooks_global);
      return counted(p, Counter::found_shared, &take_shared(p, global, /*batch=*/true, held));
    }
    balance_free_gs(p, global);
  }
  if (m.spinning) p.counters.add(Counter::spin_ns, m.spin_time.stop());
  if (std::exchange(m.woken_for_work, false)) p.counters.add(Counter::wakes_useless);
  m.last_p = std::exchange(m.p, nullptr);
  m.is_on_former_cpus = s.bindings.size() > 1;
  m.self.log.note({.kind = Event::Kind::left});
  put_idle(p, held);
  return {};
}

/// The steps that most searches end in.
Found search_nearby(P& p) {
  update_cpu(p);
  // 1. Take in what has arrived: the P's timers that are due, and its inbox.
  fire_own_timers(p);
  drain_inbox(p);
  // 2. While the collector is marking, it gets its share of the P's time.
  if (p.scheduler.collector.get() != nullptr) [[unlikely]] {
    if (G* g = due_mark_worker(p)) return {g};
  }
  // 3. Now and then a shared queue goes first, so that busy Ps cannot starve it.
  if (const Found found = take_overdue(p)) return found;
  // 4. Wake the finalizer G, if it has work.
  if (p.scheduler.collector.get() != nullptr) [[unlikely]] {
    wake_finalizer(p);
  }
  // 5. The queue policy's sources. In Go: the next slot, the local queue, the global queue.
  return take_from_sources(p);
}

/// `searched_nearby` says that `search_nearby` has just found nothing, so need not come first.
Found search(M& m, bool searched_nearby) {
  for (Thief thief; m.p != nullptr; searched_nearby = false) {
    P& p = *m.p;
    const std::uint32_t signal = read_signal(p);
    if ((signal & P::stop) != 0) break;

    if ((signal & P::park) != 0) {
      evict_gs(m);  // A policy has taken the P out of service, and step 9 parks it.
    } else if ((signal & P::halt) == 0) {
      if (const Found found = searched_nearby ? Found{} : search_nearby(p)) return found;
      // 6. Poll the network without waiting. Run the first G that is ready, and queue the others.
      if (poll_network(p)) {
        if (G* g = take_polled(p, Counter::found_poll)) return {g};
        continue;
      }
      // 7. Spin: steal from other Ps, and fire their timers.
      if (try_to_spin(m)) {
        if (G* g = thief.search(p)) return {g};
        if (thief.fired_timers()) continue;
      }
      // 8. No G was found. If the collector is marking, help it instead of sleeping.
      if (G* g = idle_mark_worker(p)) return {g};
      if (m.spinning && thief.tries_again(m)) continue;
    } else if (m.woken_for_work && queued(p) > 0) {
      // The world is being stopped, and step 9 stops this P. But stops can come faster than an M
      // wakes, so an M that has only just woken first runs one G to its next checkpoint.
      drain_inbox(p);
      if (const Found found = take_from_sources(p)) return found;
    }

    // 9. Look at the global queue once more, under its lock, and give up the P.
    if (const Found found = give_up_p(m)) return found;
    // 10. Stop spinning and look at every queue again. Take the P back if one has work.
    const bool was_spinning = m.spinning;
    if (was_spinning) end_spinning(m, p);
    std::optional<Assignment> next = look_again(m.self, p, was_spinning);
    // 11. Take a P back if the collector has found more to mark.
    if (!next) next = look_again_for_marking(m.self, p);
    // 12. Wait for the network and the earliest timer, unless another M is doing so.
    if (!next) next = watch_or_join_idle_ms(m);
    // 13. Sleep until another thread hands this M a P.
    if (!next) next = sleep_until_assigned(m);

    if (const Found found = accept_assignment(m, *next)) return found;
    thief = {};
  }
  return {};
}

[[gnu::noinline]] Found search_and_stop_spinning(M& m, bool searched_nearby) {
  // An M that lost its P during a blocking call begins at step 12.
  if (m.p == nullptr) {
    const std::optional<Assignment> next = watch_or_join_idle_ms(m);
    if (Found found = accept_assignment(m, next ? *next : sleep_until_assigned(m))) return found;
  }
  const Found found = search(m, searched_nearby);
  if (!found) return {};
  m.woken_for_work = false;
  if (m.spinning) {
    m.p->timesheet.turn_to(Activity::scheduling);
    m.p->counters.add(Counter::spin_ns, m.spin_time.stop());
    end_spinning(m, *m.p);
    wake_successor(*m.p);
  }
  return found;
}

}  // namespace

Found find_work_nearby(M& m) {
  if (m.p->signal.load(std::memory_order_relaxed) != 0) [[unlikely]] {
    return {};
  }
  const Found found = search_nearby(*m.p);
  if (!found) m.has_searched_nearby = true;
  return found;
}

Found find_work(M& m) {
  const bool has_just_run_a_g = m.p != nullptr && !m.spinning && !m.woken_for_work;
  if (has_just_run_a_g && !m.has_searched_nearby) {
    if (const Found found = find_work_nearby(m)) return found;
  }
  return search_and_stop_spinning(m, std::exchange(m.has_searched_nearby, false));
}

[[gnu::noinline]] Found accept_assignment(M& m, const Assignment& assignment) {
  if (assignment.p == nullptr) return {};
  P& p = *assignment.p;
  p.timesheet.turn_to(assignment.spinning ? Activity::searching : Activity::scheduling);
  acquire(m, p);
  if (assignment.spinning) begin_spinning(m);
  if (assignment.for_timers) {
    fire_all_timers(p);
    watch_remaining_timers(p);
    relay_poller(p);
  }
  if (assignment.polled) return {take_over_polled(m)};
  if (assignment.g == nullptr) return {};
  m.woken_for_work = false;
  return counted(p, Counter::found_assigned, assignment.g);
}

}  // namespace gmplab::core
