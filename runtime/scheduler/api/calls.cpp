// The calls by which a running G steps aside, waits, and asks where it is.

#include <algorithm>
#include <gmplab/go.hpp>
#include <gmplab/per_p.hpp>
#include <gmplab/work.hpp>
#include <stdexcept>

#include "scheduler/dispatch.hpp"
#include "scheduler/gate.hpp"
#include "scheduler/queues.hpp"

namespace gmplab {

using core::Departure;
using core::M;
using core::running_m;

namespace {

[[gnu::noinline]] void ready_without_p(core::G& g) {
  const core::Caller caller;
  if (caller.actor() != nullptr) make_runnable(*caller.actor(), g, policy::Reason::woken);
}

}  // namespace

[[gnu::flatten]] void yield() {
  M& m = running_m("gmplab::yield");
  const detail::RuntimeCall call(&m);
  depart(m, {Departure::Kind::yield});
}

[[gnu::noinline]] void detail::step_back() {
  if (M* m = core::m_if_running()) depart(*m, {Departure::Kind::step_back});
}

void checkpoint() { pass_checkpoint(running_m("gmplab::checkpoint")); }

[[gnu::flatten]] void detail::checkpoint_if_g() {
  if (M* m = core::m_if_running()) pass_checkpoint(*m);
}

void work(AnyDuration time) {
  M* m = &running_m("gmplab::work");
  const detail::RuntimeCall call(m);
  while (true) {
    const Duration step = std::min<Duration>(time, m->p->slice.work_step(m->g->preemptible));
    time -= step - platform::burn(step, m->p->signal);
    pass_checkpoint(*m);
    if (time <= Duration(0)) return;
    m = core::current_m();
  }
}

// Not `platform::sleep`, whose timer slack a real call would not have.
void block_thread(AnyDuration time) {
  platform::wait_until(later(Clock::now(), time), /*own_cpu=*/false);
}

detail::Waiter::Waiter() : g(running_m("waiting").g) {}

[[gnu::flatten]] void detail::park(Lock& held, WaitReason reason) {
  M& m = *core::current_m();
  m.g->waits_for = reason;
  depart(m, {.kind = Departure::Kind::park, .lock = &held});
}

[[gnu::flatten]] void detail::Baton::wait(WaitReason reason) {
  M& m = running_m("waiting");
  const RuntimeCall call(&m);
  m.g->waits_for = reason;
  depart(m, {.kind = Departure::Kind::await_baton, .baton = this});
}

[[gnu::noinline, gnu::flatten]] void detail::ready(core::G& g) {
  M* m = core::current_m();
  if (m == nullptr || m->p == nullptr) return ready_without_p(g);
  const RuntimeCall call(m);
  core::P& p = *m->p;
  const core::Activity before = p.timesheet.activity();
  p.timesheet.turn_to(core::Activity::scheduling);
  make_runnable(p, g, policy::Reason::woken);
  p.timesheet.turn_to(before);
}

std::uint64_t current_g_id() {
  const M* m = core::current_m();
  return (m != nullptr && m->g != nullptr ? m : &running_m("gmplab::current_g_id"))->g->id;
}

int current_p() {
  M& m = running_m("gmplab::current_p");
  const detail::RuntimeCall call(&m);
  return m.p->id;
}

int detail::current_tally() { return running_m("gmplab::PerP::local").tally; }

int current_node() {
  return running_m("gmplab::current_node").self.scheduler.node_of_cpu(platform::current_cpu());
}

int procs() { return core::Caller().scheduler("gmplab::procs").procs(); }

int most_procs() { return core::Caller().scheduler("gmplab::most_procs").most_procs; }

int nodes() { return core::Caller().scheduler("gmplab::nodes").topology.nodes(); }

int backlog(int p) {
  const core::Caller caller;
  return core::backlog(*caller.scheduler("gmplab::backlog").ps.at(p));
}

}  // namespace gmplab
