// The calls by which a running G steps aside, waits, and asks where it is.

#include <algorithm>
#include <gmplab/go.hpp>
#include <gmplab/per_p.hpp>
#include <gmplab/work.hpp>
#include <stdexcept>

#include "scheduler/checkpoint.hpp"
#include "scheduler/dispatch.hpp"
#include "scheduler/gate.hpp"
#include "scheduler/queues.hpp"

namespace gmplab {

using core::Departure;
using core::M;
using core::running_m;

namespace {

void ready_on(core::P& p, core::G& g) {
  const core::Activity before = p.timesheet.begin_scheduling();
  make_runnable(p, g, policy::Reason::woken);
  p.timesheet.turn_to(before);
}

/// For any caller but a G that is in the runtime already.
[[gnu::noinline]] void enter_and_ready(core::G& g) {
  const core::Caller caller;
  core::Actor* const actor = caller.actor();
  if (actor == nullptr) return;
  if (actor->p != nullptr) return ready_on(*actor->p, g);
  make_runnable(*actor, g, policy::Reason::woken);
}

}  // namespace

[[gnu::flatten]] void yield() {
  M& m = running_m("gmplab::yield");
  const detail::RuntimeCall call(&m);
  depart_directly(m, {Departure::Kind::yield});
}

[[gnu::noinline]] void detail::step_back() {
  if (M* m = core::m_if_running()) depart_directly(*m, {Departure::Kind::step_back});
}

void checkpoint() { pass_checkpoint(running_m("gmplab::checkpoint")); }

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

[[gnu::noinline, gnu::flatten]] void detail::park(Lock& held, WaitReason reason) {
  M& m = *core::current_m();
  m.g->waits_for = reason;
  depart_directly(m, {.kind = Departure::Kind::park, .lock = &held});
}

[[gnu::flatten]] void detail::Baton::wait(WaitReason reason) {
  M& m = running_m("waiting");
  const RuntimeCall call(&m);
  m.g->waits_for = reason;
  depart_directly(m, {.kind = Departure::Kind::await_baton, .baton = this});
}

[[gnu::noinline, gnu::flatten]] void detail::ready(core::G& g) {
  M* m = core::current_m();
  if (m == nullptr || m->p == nullptr || !m->is_in_runtime.peek()) [[unlikely]] {
    return enter_and_ready(g);
  }
  ready_on(*m->p, g);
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
