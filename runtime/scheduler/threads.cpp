#include "scheduler/threads.hpp"

#include "scheduler/dispatch.hpp"
#include "scheduler/failure.hpp"
#include "scheduler/idle.hpp"
#include "scheduler/parking.hpp"
#include "scheduler/solo.hpp"

namespace gmplab::core {
namespace {

void thread_main(M& m) {
  Scheduler& s = m.self.scheduler;
  set_current_m(&m);
  try {
    run_gs(m, sleep_until_assigned(m));
  } catch (...) {
    fail_with_exception();
  }
  leave_company(m);
  set_current_m(nullptr);

  const HeldIdleLock held(s.idle_lock);
  s.threads.note_ended(held);
  if (s.threads.running(held) == 0) s.sysmon.wake();
}

/// For a new M that is likely to get this P first. Does now what its first search would otherwise
/// begin with: a call of the kernel, the first page of its heap, and many cache misses. Ms wake
/// each other in a chain, so on a large machine those would add up to milliseconds.
void warm_up(const M& m, P& p) {
  const Scheduler& s = p.scheduler;
  p.confirmed_binding = platform::binding();
  p.in_transit.reserve(1);
  update_cpu(p);
  platform::prefetch(&m, sizeof m);
  platform::prefetch(&p, sizeof p);
  platform::prefetch(&s, sizeof s);
  platform::prefetch(s.ps.data(), s.ps.size() * sizeof s.ps.front());
  platform::prefetch(s.topology.cpus().data(), s.topology.cpus().size() * sizeof(Cpu));
}

/// Gives the assignment to an idle M, a new one or the watcher, in that order, and returns the M
/// for the caller to wake. Null if the P has to wait.
M* assign_m(Actor& actor, Assignment assignment, bool may_create, const HeldIdleLock& held) {
  Scheduler& s = actor.scheduler;
  if (s.run_is_over()) return nullptr;
  M* m = s.idle.take_m_for(*assignment.p, held);
  if (m == nullptr && may_create) m = s.threads.add_m(s, s.policies.handoff->max_threads(), held);
  if (m == nullptr && s.watcher.m(held) != nullptr) {
    m = s.watcher.dismiss(held);
    assignment.for_timers = true;
  }
  if (m == nullptr) {
    actor.counters.add(Counter::thread_waits);
    s.threads.add_waiting(assignment, held);
    return nullptr;
  }
  m->assignment = assignment;
  return m;
}

/// Starts the M's thread on its P's CPUs, or moves it there. False if it cannot be started.
bool prepare_thread(Actor& actor, M& m) {
  if (m.binding == none) {
    const int binding = m.assignment.p->binding;
    if (!m.thread.start([&m] { thread_main(m); }, actor.scheduler.bindings[binding])) return false;
    m.binding = binding;
  }
  move_thread_to_p(actor, m);
  return true;
}

/// Finds another M for the assignment of one whose thread could not be started.
M* reassign(Actor& actor, M& refused) {
  Scheduler& s = actor.scheduler;
  actor.counters.add(Counter::thread_failures);
  const HeldIdleLock held(s.idle_lock);
  s.threads.note_refused(refused, held);
  s.sysmon.set_thread_refused(true);
  if (&actor != &s.sysmon_actor) s.sysmon.wake();
  return assign_m(actor, refused.assignment, /*may_create=*/false, held);
}

}  // namespace

void start_m(Actor& actor, Assignment assignment, HeldIdleLock held) {
  M* m = assign_m(actor, assignment, /*may_create=*/true, held);
  held.unlock();
  end_own_solo();
  if (actor.p != nullptr) actor.p->timesheet.expect_delay();
  if (m != nullptr && !prepare_thread(actor, *m)) {
    m = reassign(actor, *m);
    if (m != nullptr) prepare_thread(actor, *m);
  }
  if (m == nullptr) return;
  actor.counters.add(Counter::wakes);
  actor.log.note({.kind = Event::Kind::woke, .p = assignment.p->id, .number = m->id});
  m->assignment.for_timers ? ring_watcher(*m, M::assigned) : ring(*m, M::assigned);
}

void move_thread_to_p(Actor& actor, M& m) {
  const int binding = m.assignment.p->binding;
  if (std::exchange(m.binding, binding) == binding) return;
  m.thread.bind(actor.scheduler.bindings[binding]);
  actor.counters.add(Counter::rebinds);
}

void start_idle_ms(Scheduler& s) {
  const HeldIdleLock alone{AtRest()};  // No M looks at the scheduler before it is given a P.
  platform::Atomic<int> begun{0};
  std::vector<M*> started;
  for (int id = 0; id < s.procs(); ++id) {
    M* m = s.threads.add_m(s, s.policies.handoff->max_threads(), alone);
    if (m == nullptr) break;
    const auto main = [m, &p = *s.ps[id], &begun] {
      warm_up(*m, p);
      begun.fetch_add(1);
      thread_main(*m);
    };
    if (!m->thread.start(main, s.bindings[s.ps[id]->binding])) {
      s.threads.note_refused(*m, alone);
      break;
    }
    m->binding = s.ps[id]->binding;
    started.push_back(m);
  }
  // The last M to join the list is the first to be woken.
  for (auto m = started.rbegin(); m != started.rend(); ++m) s.idle.add(**m, alone);

  constexpr Duration time_to_fall_asleep = std::chrono::microseconds(50);
  for (bool all_begun = false; !all_begun; platform::sleep(time_to_fall_asleep)) {
    all_begun = begun.load() == std::ssize(started);
  }
}

bool keep_spare_m(Actor& sysmon, const P& p) {
  Scheduler& s = sysmon.scheduler;
  HeldIdleLock held(s.idle_lock);
  if (s.run_is_over() || !s.threads.waiting(held).empty()) return false;
  if (!s.idle.ms(held).empty() || s.watcher.m(held) != nullptr) return true;
  M* m = s.threads.add_m(s, s.policies.handoff->max_threads(), held);
  if (m == nullptr) return false;
  held.unlock();

  const bool has_started = m->thread.start([m] { thread_main(*m); }, s.bindings[p.binding]);
  held.lock();
  if (!has_started) {
    sysmon.counters.add(Counter::thread_failures);
    s.threads.note_refused(*m, held);
    s.sysmon.set_thread_refused(true);  // A P may have found no M meanwhile, because of this one.
    return false;
  }
  m->binding = p.binding;
  // A P may have begun to wait for an M meanwhile, or the run may have ended.
  const std::optional<Assignment> waiting = s.threads.take_waiting(held);
  if (s.run_is_over()) {
    ring(*m, M::assigned);
    return false;
  }
  s.idle.add(*m, held);
  if (waiting) start_m(sysmon, *waiting, std::move(held));
  return !waiting;
}

bool retry_refused_threads(Actor& sysmon) {
  Scheduler& s = sysmon.scheduler;
  if (!s.sysmon.thread_was_refused()) return false;
  s.sysmon.set_thread_refused(false);
  while (!s.sysmon.thread_was_refused()) {
    HeldIdleLock held(s.idle_lock);
    if (s.threads.running(held) >= s.policies.handoff->max_threads()) return false;
    const std::optional<Assignment> oldest = s.threads.take_waiting(held);
    if (!oldest) return false;
    start_m(sysmon, *oldest, std::move(held));
  }
  return true;
}

void ring(M& m, std::uint32_t bit) {
  m.bell.fetch_or(bit, std::memory_order_release);
  platform::futex_wake(m.bell);
}

void ring_watcher(M& m, std::uint32_t bit) {
  Scheduler& s = m.self.scheduler;
  ring(m, bit);
  if (Network* network = s.network.get()) network->interrupt();
}

void stop_run(Scheduler& s, HeldIdleLock held) {
  const bool first = s.sysmon.end_run(held);
  std::vector<M*> asleep = s.idle.take_all_ms(held);
  if (M* watcher = s.watcher.dismiss(held)) asleep.push_back(watcher);
  held.unlock();
  if (!first) return;

  for (const auto& p : s.ps) p->signal.fetch_or(P::stop);
  for (M* m : asleep) {
    m->assignment = {};
    ring(*m, M::assigned);
  }
  if (Network* network = s.network.get()) network->interrupt();
  if (s.policies.wants_dispatcher) s.dispatcher.wake();
  s.sysmon.wake();
}

}  // namespace gmplab::core
