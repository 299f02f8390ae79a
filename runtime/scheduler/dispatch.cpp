#include "scheduler/dispatch.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <stdexcept>

#include "scheduler/await.hpp"
#include "scheduler/failure.hpp"
#include "scheduler/queues.hpp"
#include "scheduler/search.hpp"
#include "scheduler/threads.hpp"
#include "scheduler/tied.hpp"
#include "scheduler/timers.hpp"
#include "scheduler/turns.hpp"
#include "stacks/overflow_trap.hpp"

namespace gmplab::core {
namespace {

using Kind = Departure::Kind;

Context& g_main(void* argument);

/// Ends the run with the exception that is being handled, if it is the first.
[[gnu::noinline]] void end_with_exception(Scheduler& s, const G& g, const char* what) {
  const detail::RuntimeCall call;
  fmt::print(stderr, "gmplab: G {} (spawned at {}:{}) failed: {}\n", g.id, g.file, g.line, what);
  s.error.offer(std::current_exception());
  stop_run(s, HeldIdleLock(s.idle_lock));
}

// Leaving a G.

/// Takes the G from its M, and reports an overflow that its stack's guard did not trap.
G& take_g(M& m) {
  G& g = *std::exchange(m.g, nullptr);
  // Whether stacks have canaries depends on the host.
  if (const platform::Unmetered check; !m.self.scheduler.stacks.intact(g.frame->stack))
      [[unlikely]] {
    report_overflow({g.id, g.site(), g.frame->stack});
  }
  return g;
}

/// Frees the G. Its stack is the M's until `release_left_stack`.
void retire(M& m, G& g) {
  P& p = *m.p;
  end_last_turn(p, g);
  m.left = std::exchange(g.frame, nullptr);
  m.left->owner = nullptr;
  p.scheduler.gs.give(p.free_gs, g);
}

policy::Place requeue(P& p, G& g, Counter counter, policy::Stop why, policy::Reason reason) {
  p.counters.add(counter);
  end_turn(p, g, why);
  return make_runnable(p, g, reason);
}

[[gnu::noinline]] void finish_rare_departure(M& m, G& g, const Departure& departure) {
  switch (departure.kind) {
    case Kind::exit:
      return retire(m, g);
    case Kind::sleep:
      end_turn_to_wait(*m.p, g);
      return arm_timer(*m.p, *departure.timer, departure.when);
    case Kind::preempt:
      platform::charge(platform::Cost::preempt);
      requeue(*m.p, g, Counter::preemptions, policy::Stop::preempted, policy::Reason::preempted);
      return;
    case Kind::halt:
      m.p->counters.add(Counter::halts);
      end_turn(*m.p, g, policy::Stop::preempted);
      return resume_first(*m.p, g);
    case Kind::lost_p:
      make_runnable(m.self, g, policy::Reason::returned);
      return;
    default:
      return;  // It is abandoned.
  }
}

bool steps_aside(Kind kind) { return kind == Kind::yield || kind == Kind::step_back; }

bool is_common(Kind kind) {
  return kind == Kind::park || kind == Kind::await_baton || steps_aside(kind);
}

/// From here on, another M can find the G.
void finish_common_departure(M& m, G& g, const Departure& departure) {
  if (departure.kind == Kind::park) {
    end_turn_to_wait(*m.p, g);
    departure.lock->unlock();
  } else if (departure.kind == Kind::await_baton) {
    end_turn_to_wait(*m.p, g);
    if (!departure.baton->leave_waiting(g)) detail::ready(g);
  } else {
    const policy::Reason reason =
        departure.kind == Kind::yield ? policy::Reason::yielded : policy::Reason::stepped_back;
    P& p = *m.p;
    p.kept_last_yield = requeue(p, g, Counter::yields, policy::Stop::yielded, reason).kind ==
                        policy::Place::Kind::local;
  }
}

/// The first step after a switch, if the M came straight from another G.
[[gnu::always_inline]] inline void release_left_stack(M& m) {
  Frame* const left = m.left;
  if (left == nullptr) return;
  m.left = nullptr;
  platform::note_switch(left->context.stack_pointer(), platform::Access::write);
  if (left->owner != nullptr) return left->in_use.store(0, std::memory_order_release);
  const Stack stack = left->stack;
  std::destroy_at(left);
  m.self.scheduler.stacks.give(m.p->stacks, stack);
}

// Beginning a G's turn.

bool give_stack(P& p, G& g) {
  Stack stack;
  try {
    stack = p.scheduler.stacks.take(p.stacks, std::size_t{g.stack_kib} << 10U);
  } catch (const std::exception& error) {
    end_with_exception(p.scheduler, g, error.what());
    return false;
  }
  platform::charge(platform::Cost::start);
  constexpr std::size_t lines = (sizeof(Frame) + platform::cache_line - 1) / platform::cache_line;
  const std::size_t below_frame = stack.size() - lines * platform::cache_line;
  g.frame = new (&stack[below_frame]) Frame(stack, g, g.stack_kib);
  g.frame->context.prepare(stack.first(below_frame), g_main, &g);
  return true;
}

void require_runnable(const P& p, const G& g) {
  if (g.state != G::State::runnable) {
    fail(p.scheduler, policy::Kind::queue, "gave out G {}, which is not runnable", g.id);
  }
}

/// Everything before the switch to a G that this M can run. Null if there is no memory for its
/// stack.
Context* prepare_to_run(M& m, Found found) {
  P& p = *m.p;
  G& g = *found.g;
  require_runnable(p, g);
  if (g.frame == nullptr && !give_stack(p, g)) return nullptr;
  platform::note_switch(g.frame->context.stack_pointer(), platform::Access::read);
  dispatch(p, found);
  m.g = &g;
  return &g.frame->context;
}

/// The G's turn begins only after the switch. Its stack is often out of the caches, and that cost
/// belongs to scheduling.
[[gnu::always_inline]] inline M& arrive(G& g) {
  M& m = *current_m();
  release_left_stack(m);
  begin_turn(*m.p, g, Event::Kind::dispatched);
  return m;
}

// The second and third ways.

/// For a G that has not started, if the M is on a stack of the right size whose G has exited.
bool take_over_left_stack(M& m, Found found) {
  G& g = *found.g;
  if (m.left->owner != nullptr || m.left->asked_kib != g.stack_kib) return false;
  require_runnable(*m.p, g);
  g.frame = std::exchange(m.left, nullptr);
  g.frame->owner = &g;
  platform::note_start_without_switch();
  dispatch(*m.p, found);
  m.g = &g;
  return true;
}

/// For an M that is still on the stack that it has `left`. Returns the context to go on in: that of
/// a G nearby, which may be on this very stack, or else the M's own.
Context& choose_next(M& m) {
  const Found found = find_work_nearby(m);
  if (!found) [[unlikely]] {
    return m.context;
  }
  const Frame* frame = found.g->frame;
  if (frame == nullptr) {
    if (take_over_left_stack(m, found)) return found.g->frame->context;
  } else if (found.g->is_tied ||
             (frame->in_use.load(std::memory_order_acquire) != 0 && frame != m.left)) [[unlikely]] {
    m.found = found;
    return m.context;
  }
  Context* const next = prepare_to_run(m, found);
  return next != nullptr ? *next : m.context;
}

/// Whether the M is likely to find its next G without waiting for a lock or firing timers. If it
/// took long, so might whoever finds the G whose stack it is on.
bool has_next_g_at_hand(const P& p, Kind kind) {
  if (detail::is_soloist()) return true;
  if (p.earliest_timer.peek() != never) return false;
  if (steps_aside(kind)) return p.kept_last_yield;
  return p.next.peek() != nullptr || p.local->size() > 0;
}

void run_function(M& m, G& g) {
  m.self.scheduler.first_modes.restore();
  m.leave_runtime();
  try {
    g.function.run();
  } catch (const std::exception& error) {
    end_with_exception(current_m()->self.scheduler, g, error.what());
  } catch (...) {
    end_with_exception(current_m()->self.scheduler, g, "an exception of unknown type");
  }
  while (detail::Local* local = g.frame->locals) {
    g.frame->locals = local->older;
    delete local;
  }
}

/// The life of a stack's first G, and of those that take the stack over.
[[gnu::flatten]] Context& g_main(void* argument) try {
  G* g = static_cast<G*>(argument);
  const Context& own = g->frame->context;
  while (true) {
    run_function(arrive(*g), *g);
    M& m = *current_m();
    m.enter_runtime();
    m.p->timesheet.turn_to(Activity::scheduling);
    if (g->is_tied) [[unlikely]] {
      m.departure.kind = Kind::exit;
      return m.context;
    }
    retire(m, take_g(m));
    if (Context& next = choose_next(m); &next != &own) return next;
    g = m.g;
  }
} catch (...) {
  fail_with_exception();
}

// On the M's own stack.

/// A displaced G's thread can only go on, so it is dispatched here. A locked G is dispatched by its
/// own M, since a short slice that began now would be over by the time that the M had woken.
[[gnu::noinline]] void leave_to_tied_m(M& m, G& g) {
  P& p = *m.p;
  require_runnable(p, g);
  if (g.frame->is_displaced) {
    dispatch(p, {&g});
    begin_turn(p, g, Event::Kind::dispatched);
  } else {
    p.state.store(P::State::searching, std::memory_order_relaxed);
    p.timesheet.turn_to(Activity::idle);  // Until the M has woken.
  }
  pass_p(m, *g.frame->tied_m);
}

/// Null if the M cannot run the G after all.
Context* prepare_to_run_or_pass_on(M& m, Found found) {
  G& g = *found.g;
  if (g.is_tied) [[unlikely]] {
    leave_to_tied_m(m, g);
    return nullptr;
  }
  if (g.frame != nullptr && g.frame->in_use.load(std::memory_order_acquire) != 0) [[unlikely]] {
    m.p->timesheet.expect_delay();
    while (!await_briefly(g.frame->in_use)) continue;
  }
  return prepare_to_run(m, found);
}

/// Everything after the switch back from the M's G.
void finish_run(M& m) {
  G& g = take_g(m);
  if (m.departure.kind != Kind::exit) {
    platform::note_switch(g.frame->context.stack_pointer(), platform::Access::write);
  }
  if (is_common(m.departure.kind)) return finish_common_departure(m, g, m.departure);
  finish_rare_departure(m, g, m.departure);
}

/// The same for a G that is tied to this M, which runs no other until the G ends or is unlocked.
/// True once the G has been dispatched again.
[[gnu::noinline]] bool finish_tied_run(M& m) {
  G& g = *m.g;
  const bool goes_on = m.departure.kind != Kind::exit && m.departure.kind != Kind::abandon;
  if (goes_on) expect_p(m);
  // An abandoned G may still be in a queue. It stays tied, so that no other M runs it.
  if (m.departure.kind == Kind::exit) unlock_thread(m, g);
  finish_run(m);
  if (!goes_on || !sleep_until_granted(m)) return false;
  m.p->timesheet.turn_to(Activity::scheduling);
  dispatch(*m.p, {&g});
  m.g = &g;
  return true;
}

/// What an M does on its own stack between two Gs. Null once the run is over.
[[gnu::flatten]] Context* schedule(void* argument) {
  M& m = *static_cast<M*>(argument);
  if (m.g != nullptr && !m.g->is_tied) {
    finish_run(m);
  } else if (m.g != nullptr && finish_tied_run(m)) {
    return &m.g->frame->context;
  }
  release_left_stack(m);
  while (const Found found = m.found ? std::exchange(m.found, {}) : find_work(m)) {
    if (Context* next = prepare_to_run_or_pass_on(m, found)) return next;
  }
  return nullptr;
}

}  // namespace

void run_gs(M& m, const Assignment& first) {
  m.found = accept_assignment(m, first);
  // A loop around `switch_to` would make the CPU mispredict the returns of every G that it resumed.
  m.context.switch_to_each(schedule, &m);
}

[[gnu::noinline]] void depart(M& m, const Departure& departure) {
  const platform::Metered scheduling;  // Even if this G's own code is not.
  G& g = *m.g;
  if (m.p != nullptr) m.p->timesheet.turn_to(Activity::scheduling);
  m.departure = departure;
  g.frame->context.switch_to(m.context);
  arrive(g);
}

void depart_directly(M& m, const Departure& departure) try {
  const platform::Metered scheduling;
  if (m.g->is_tied || !has_next_g_at_hand(*m.p, departure.kind)) [[unlikely]] {
    // A copy of all that these kinds use. The original can then stay in registers.
    return depart(m, {departure.kind, departure.lock, departure.baton});
  }
  m.p->timesheet.turn_to(Activity::scheduling);
  G& g = take_g(m);
  Frame& frame = *g.frame;
  frame.in_use.store(1, std::memory_order_relaxed);
  m.left = &frame;
  finish_common_departure(m, g, departure);
  if (Context& next = choose_next(m); &next != &frame.context) frame.context.switch_to(next);
  arrive(g);
} catch (...) {
  // A hook has thrown. The G could catch that, and go on although it is queued.
  fail_with_exception();
}

}  // namespace gmplab::core
