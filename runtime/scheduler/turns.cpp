#include "scheduler/turns.hpp"

#include <optional>

namespace gmplab::core {
namespace {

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

void count_dispatch(P& p, G& g) {
  p.counters.add(Counter::dispatches);
  if (const Time since = g.runnable_since.peek(); since != never) [[unlikely]] {
    p.run_delay.add(Clock::now() - since);
    g.runnable_since.store(never, std::memory_order_relaxed);
  }
}

void mark_running(P& p, G& g) {
  g.state = G::State::running;
  if (g.last_p != p.id) {
    if (g.last_p != none) {
      p.counters.add(Counter::migrations);
      if (g.last_node != p.node) p.counters.add(Counter::migrations_remote);
    }
    if (g.home_node == none) g.home_node = static_cast<std::int16_t>(p.node);
  }
  if (p.has_listeners) [[unlikely]] {
    tell_of_run(p, g);
  }
  g.last_p = static_cast<std::int16_t>(p.id);
  g.last_node = static_cast<std::int16_t>(p.node);
}

}  // namespace

void dispatch(P& p, Found found) {
  G& g = *found.g;
  if (!found.inherits_slice) p.tick.store(p.tick.peek() + 1, std::memory_order_relaxed);
  if (p.state.peek() != P::State::running) [[unlikely]] {
    p.state.store(P::State::running, std::memory_order_relaxed);
  }
  if (p.slice.in_use()) [[unlikely]] {
    if (!found.inherits_slice || p.slice.was_spent()) begin_slice(p, g);
  }
  count_dispatch(p, g);
  mark_running(p, g);
}

void end_turn(P& p, G& g, policy::Stop why) {
  if (p.log.on()) {
    p.log.note({.kind = Event::Kind::stopped, .detail = static_cast<std::uint8_t>(why), .g = g.id},
               p.timesheet.since());
  }
  if (p.has_listeners) [[unlikely]] {
    tell_of_stop(p, g, why);
  }
}

void end_turn_to_wait(P& p, G& g) {
  p.counters.add(Counter::parks);
  end_turn(p, g, policy::Stop::parked);
  g.state = G::State::waiting;
}

void end_last_turn(P& p, G& g) {
  if (p.log.on()) p.log.note({.kind = Event::Kind::exited, .g = g.id}, p.timesheet.since());
  p.counters.add(Counter::exits);
  if (p.has_listeners) [[unlikely]] {
    tell_of_stop(p, g, std::nullopt);
  }
}

void note_run(P& p, G& g) {
  mark_running(p, g);
  begin_turn(p, g, Event::Kind::resumed);
}

void note_stop(P& p, G& g, policy::Stop why) {
  p.timesheet.turn_to(why == policy::Stop::blocked ? Activity::blocked : Activity::scheduling);
  end_turn(p, g, why);
}

}  // namespace gmplab::core
