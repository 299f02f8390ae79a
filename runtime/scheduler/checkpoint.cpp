#include "scheduler/checkpoint.hpp"

#include <fmt/format.h>

#include <gmplab/detail/value_move.hpp>
#include <stdexcept>

#include "scheduler/dispatch.hpp"

namespace gmplab::core {
namespace {

/// Stands in for the signal of a P whose slices are set at dispatch: each checkpoint counts there.
alignas(platform::cache_line) constinit platform::Atomic<std::uint32_t> always_look{1};

void obey_signal(M& m) {
  const detail::RuntimeCall call(&m);
  P& p = *m.p;
  const std::uint32_t signal = p.signal.fetch_and(P::lasting);
  if ((signal & P::stop) != 0) {
    depart(m, {Departure::Kind::abandon});
  } else if ((signal & P::halt) != 0) {
    depart(m, {Departure::Kind::halt});
  } else if (m.g->preemptible && asks_to_stop(p, signal)) {
    depart(m, {Departure::Kind::preempt});
  }
}

void preempt_if_slice_is_over(M& m) {
  const detail::RuntimeCall call(&m);
  if (m.g->preemptible && m.p->slice.spend_checkpoint()) depart(m, {Departure::Kind::preempt});
}

}  // namespace

void ask_to_stop(Actor& actor, P& p) {
  if (p.state.load() != P::State::running) return;
  actor.counters.add(Counter::stop_requests);
  p.signal.fetch_or(P::choose_again);
}

bool asks_to_stop(const P& p, std::uint32_t signal) {
  if ((signal & (P::halt | P::park | P::choose_again)) != 0) return true;
  return (signal & P::preempt) != 0 && p.expired_tick.load() == p.tick.peek();
}

void stop_at_checkpoint(M& m) {
  // Until there is something to do, this reads only what any thread may, and needs no RuntimeCall.
  const std::uint32_t signal = m.p->signal.load(std::memory_order_relaxed);
  if ((signal | m.claim.load(std::memory_order_relaxed)) != 0) return obey_signal(m);
  if (m.p->slice.in_use()) preempt_if_slice_is_over(m);
}

void listen_to(M& m, const P& p) { m.signal = p.slice.in_use() ? &always_look : &p.signal; }

}  // namespace gmplab::core

void gmplab::detail::refuse_caller(const char* call) {
  ValueMove::refuse(call);
  const core::M* m = core::current_m();
  const bool in_call = m != nullptr && m->g != nullptr;
  throw std::logic_error(fmt::format("{} needs a running G, but was called {}", call,
                                     in_call
                                         ? "inside gmplab::blocking"
                                         : "outside one; a foreign thread can use gmplab::submit"));
}

void gmplab::detail::stop_if_g() {
  if (core::M* m = core::m_if_running()) stop_at_checkpoint(*m);
}
