#include "scheduler/dispatch.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <gmplab/detail/value_move.hpp>
#include <optional>
#include <stdexcept>

#include "scheduler/failure.hpp"
#include "scheduler/queues.hpp"
#include "scheduler/search.hpp"
#include "scheduler/threads.hpp"
#include "scheduler/tied.hpp"
#include "scheduler/timers.hpp"
#include "stacks/overflow_trap.hpp"

namespace gmplab::core {
namespace {

using Kind = Departure::Kind;

/// Ends the run with the exception that is being handled, if it is the first.
[[gnu::noinline]] void end_with_exception(Scheduler& s, const G& g, const char* what) {
  const detail::RuntimeCall call;
  fmt::print(stderr, "gmplab: G {} (spawned at {}:{}) failed: {}\n", g.id, g.file, g.line, what);
  s.error.offer(std::current_exception());
  stop_run(s, HeldIdleLock(s.idle_lock));
}

/// Begins a G's turn on the P, in its timesheet and its log.
[[gnu::always_inline]] inline void begin_turn(P& p, const G& g, Event::Kind how) {
  // The usual activity is passed as a constant, which lets the compiler drop most of `turn_to`.
  g.activity == Activity::running ? p.timesheet.turn_to(Activity::running)
                                  : p.timesheet.turn_to(g.activity);
  if (p.log.on()) p.log.note({.kind = how, .g = g.id}, p.timesheet.since());
}

/// The G's turn begins only after the switch. Its stack is often out of the caches, and that cost
/// belongs to scheduling.
[[gnu::always_inline]] inline void arrive(G& g) {
  begin_turn(*current_m()->p, g, Event::Kind::dispatched);
}

[[gnu::flatten]] Context& g_main(void* argument) {
  G& g = *static_cast<G*>(argument);
  arrive(g);
  current_m()->leave_runtime();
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
  M& m = *current_m();
  m.enter_runtime();
  m.p->timesheet.turn_to(Activity::scheduling);
  m.departure.kind = Kind::exit;
  return m.context;
}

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
  g.frame = new (&stack[below_frame]) Frame;  // With braces, GCC clears it by a slow `rep stos`.
  g.frame->stack = stack;
  g.frame->context.prepare(stack.first(below_frame), g_main, &g);
  return true;
}

void count_dispatch(P& p, G& g) {
  p.counters.add(Counter::dispatches);
  if (const Time since = g.runnable_since.peek(); since != never) {
    p.run_delay.add(Clock::now() - since);
    g.runnable_since.store(never, std::memory_order_relaxed);
  }
}

// These two are only for policies that listen to runs and stops, or see or time them.

[[gnu::noinline]] void tell_of_run(P& p, G& g) {
  const Mix& policies = p.scheduler.policies;
  if (policies.measures_run_time || policies.watches_running_gs) p.turn_began = Clock::now();
  if (policies.watches_running_gs) p.running.show(g, p.turn_began);
  for (policy::Policy* listener : policies.listeners)
    listener->on_run(p.view(Counter::hook_on_run), g);
}

/// `why` is empty for an exit.
[[gnu::noinline]] void tell_of_stop(P& p, G& g, std::optional<policy::Stop> why) {
  const Mix& policies = p.scheduler.policies;
  if (policies.watches_running_gs) p.running.note_left();
  if (policies.measures_run_time) g.time_run += Clock::now() - p.turn_began;
  for (policy::Policy* listener : policies.listeners) {
    why ? listener->on_stop(p.view(Counter::hook_on_stop), g, *why)
        : listener->on_exit(p.view(Counter::hook_on_exit), g);
  }
}

/// `depart` has already told the timesheet.
void end_turn(P& p, G& g, policy::Stop why) {
  if (p.log.on()) {
    p.log.note({.kind = Event::Kind::stopped, .detail = static_cast<std::uint8_t>(why), .g = g.id},
               p.timesheet.since());
  }
  if (p.has_listeners) tell_of_stop(p, g, why);
}

void retire(M& m, G& g) {
  P& p = *m.p;
  Scheduler& s = p.scheduler;
  if (p.log.on()) p.log.note({.kind = Event::Kind::exited, .g = g.id}, p.timesheet.since());
  p.counters.add(Counter::exits);
  if (p.has_listeners) tell_of_stop(p, g, std::nullopt);
  const Stack stack = g.frame->stack;
  std::destroy_at(std::exchange(g.frame, nullptr));
  s.stacks.give(p.stacks, stack);
  s.gs.give(p.free_gs, g);
}

void begin_wait(M& m, G& g) {
  m.p->counters.add(Counter::parks);
  end_turn(*m.p, g, policy::Stop::parked);
  g.state = G::State::waiting;
}

void requeue(M& m, G& g, Counter counter, policy::Stop why, policy::Reason reason) {
  m.p->counters.add(counter);
  end_turn(*m.p, g, why);
  make_runnable(*m.p, g, reason);
}

[[gnu::noinline]] void finish_rare_departure(M& m, G& g) {
  switch (m.departure.kind) {
    case Kind::sleep:
      begin_wait(m, g);
      return arm_timer(*m.p, *m.departure.timer, m.departure.when);
    case Kind::step_back:
      return requeue(m, g, Counter::yields, policy::Stop::yielded, policy::Reason::stepped_back);
    case Kind::preempt:
      platform::charge(platform::Cost::preempt);
      return requeue(m, g, Counter::preemptions, policy::Stop::preempted,
                     policy::Reason::preempted);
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

/// The G is off its stack, so only now may another M be allowed to find it.
void finish_departure(M& m, G& g) {
  switch (m.departure.kind) {
    case Kind::exit:
      return retire(m, g);
    case Kind::park:
      begin_wait(m, g);
      return m.departure.lock->unlock();
    case Kind::await_baton:
      begin_wait(m, g);
      if (!m.departure.baton->leave_waiting(g)) detail::ready(g);
      return;
    case Kind::yield:
      return requeue(m, g, Counter::yields, policy::Stop::yielded, policy::Reason::yielded);
    default:
      return finish_rare_departure(m, g);
  }
}

void mark_running(P& p, G& g) {
  const int node = p.node;
  if (g.last_p != none && g.last_p != p.id) {
    p.counters.add(Counter::migrations);
    if (g.last_node != node) p.counters.add(Counter::migrations_remote);
  }
  if (g.home_node == none) g.home_node = static_cast<std::int16_t>(node);
  g.state = G::State::running;
  if (p.has_listeners) tell_of_run(p, g);
  g.last_p = static_cast<std::int16_t>(p.id);
  g.last_node = static_cast<std::int16_t>(node);
}

/// Begins the G's time slice, unless it carries on another's, and counts it as running.
void dispatch(P& p, Found found) {
  G& g = *found.g;
  if (!found.inherits_slice) p.tick.store(p.tick.peek() + 1, std::memory_order_relaxed);
  if (p.state.peek() != P::State::running) {
    p.state.store(P::State::running, std::memory_order_relaxed);
  }
  if (!found.inherits_slice || p.slice.was_spent()) begin_slice(p, g);
  count_dispatch(p, g);
  mark_running(p, g);
}

/// A displaced G's thread can only go on, so it is dispatched here. A locked G is dispatched by its
/// own M, since a short slice that began now would be over by the time that the M had woken.
[[gnu::noinline]] void leave_to_tied_m(M& m, G& g) {
  P& p = *m.p;
  if (g.frame->is_displaced) {
    dispatch(p, {&g});
    begin_turn(p, g, Event::Kind::dispatched);
  } else {
    p.state.store(P::State::searching, std::memory_order_relaxed);
    p.timesheet.turn_to(Activity::idle);  // Until the M has woken.
  }
  pass_p(m, *g.frame->tied_m);
}

/// Everything before the switch to a G. False if there is no memory for the G's stack, or if the
/// G is tied to another M, which now has the P.
bool prepare_to_run(M& m, Found found) {
  P& p = *m.p;
  G& g = *found.g;
  if (g.state != G::State::runnable) {
    fail(p.scheduler, policy::Kind::queue, "gave out G {}, which is not runnable", g.id);
  }
  if (g.is_tied) [[unlikely]] {
    leave_to_tied_m(m, g);
    return false;
  }
  if (g.frame == nullptr && !give_stack(p, g)) return false;
  platform::note_switch(g.frame->context.stack_pointer(), platform::Access::read);
  dispatch(p, found);
  m.g = &g;
  return true;
}

/// Everything after the switch back from the M's G.
void finish_run(M& m) {
  G& g = *std::exchange(m.g, nullptr);
  platform::note_switch(g.frame->context.stack_pointer(), platform::Access::write);
  // Whether stacks have canaries depends on the host.
  if (const platform::Unmetered check; !m.self.scheduler.stacks.intact(g.frame->stack)) {
    report_overflow({g.id, g.site(), g.frame->stack});
  }
  finish_departure(m, g);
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

/// What an M does on its own stack between two Gs. Null once the run is over. It is flattened, so
/// that only the policies' hooks and containers are left as calls.
[[gnu::flatten]] Context* schedule(void* argument) {
  M& m = *static_cast<M*>(argument);
  if (m.g != nullptr && !m.g->is_tied) [[likely]] {
    finish_run(m);
  } else if (m.g != nullptr && finish_tied_run(m)) {
    return &m.g->frame->context;
  }
  while (const Found found = find_work(m)) {
    if (prepare_to_run(m, found)) return &found.g->frame->context;
  }
  return nullptr;
}

}  // namespace

void run_gs(M& m, const Assignment& first) {
  if (const Found assigned = accept_assignment(m, first); assigned && prepare_to_run(m, assigned)) {
    m.context.switch_to(assigned.g->frame->context);
  }
  // A loop around `switch_to` would make the CPU mispredict the returns of every G that it resumed.
  m.context.switch_to_each(schedule, &m);
}

void depart(M& m, const Departure& departure) {
  const platform::Metered scheduling;  // Even if this G's own code is not.
  G& g = *m.g;
  if (m.p != nullptr) m.p->timesheet.turn_to(Activity::scheduling);
  m.departure = departure;
  g.frame->context.switch_to(m.context);
  arrive(g);
}

[[gnu::noinline]] void ask_to_stop(Actor& actor, P& p) {
  if (p.state.load() != P::State::running) return;
  actor.counters.add(Counter::stop_requests);
  p.signal.fetch_or(P::choose_again);
}

bool asks_to_stop(const P& p, std::uint32_t signal) {
  if ((signal & (P::halt | P::park | P::choose_again)) != 0) return true;
  return (signal & P::preempt) != 0 && p.expired_tick.load() == p.tick.peek();
}

[[gnu::noinline]] void obey_signal(M& m) {
  const detail::RuntimeCall call(&m);
  P& p = *m.p;
  const std::uint32_t signal = p.signal.fetch_and(P::lasting);
  if ((signal & P::stop) != 0) {
    depart(m, {Kind::abandon});
  } else if ((signal & P::halt) != 0) {
    depart(m, {Kind::halt});
  } else if (m.g->preemptible && asks_to_stop(p, signal)) {
    depart(m, {Kind::preempt});
  }
}

[[gnu::noinline]] void preempt_if_slice_is_over(M& m) {
  const detail::RuntimeCall call(&m);
  if (m.g->preemptible && m.p->slice.spend_checkpoint()) depart(m, {Kind::preempt});
}

void note_run(P& p, G& g) {
  mark_running(p, g);
  begin_turn(p, g, Event::Kind::resumed);
}

void note_stop(P& p, G& g, policy::Stop why) {
  p.timesheet.turn_to(why == policy::Stop::blocked ? Activity::blocked : Activity::scheduling);
  end_turn(p, g, why);
}

[[gnu::noinline]] void refuse_caller(const char* call) {
  detail::ValueMove::refuse(call);
  const M* m = current_m();
  const bool in_call = m != nullptr && m->g != nullptr;
  throw std::logic_error(fmt::format("{} needs a running G, but was called {}", call,
                                     in_call
                                         ? "inside gmplab::blocking"
                                         : "outside one; a foreign thread can use gmplab::submit"));
}

}  // namespace gmplab::core
