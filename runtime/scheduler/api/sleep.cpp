// What programs do with timers.

#include <algorithm>
#include <gmplab/timer.hpp>

#include "scheduler/checkpoint.hpp"
#include "scheduler/dispatch.hpp"
#include "scheduler/gate.hpp"
#include "scheduler/spawn.hpp"
#include "scheduler/timers.hpp"

namespace gmplab {
namespace {

void park_until(core::M& m, Time deadline) {
  const detail::RuntimeCall call(&m);
  detail::TimerNode timer{.g = m.g};
  m.g->waits_for = detail::WaitReason::sleep;
  depart(m, {.kind = core::Departure::Kind::sleep, .timer = &timer, .when = deadline});
}

}  // namespace

void sleep_for(AnyDuration time) {
  core::M& m = core::running_m("gmplab::sleep_for");
  if (time <= Duration(0)) return pass_checkpoint(m);
  park_until(m, later(Clock::now(), time));
}

void sleep_until(AnyTime deadline) {
  core::M& m = core::running_m("gmplab::sleep_until");
  if (deadline <= Clock::now()) return pass_checkpoint(m);
  park_until(m, deadline);
}

void Timer::arm(Time when, detail::ClosureSource function, Site site) {
  core::M& caller = core::running_m("gmplab::Timer");
  const detail::RuntimeCall call(&caller);
  node_.g = &create_g(*caller.p, caller.g, function, nullptr, site);
  node_.g->waits_for = detail::WaitReason::timer;
  core::M& m = *core::current_m();
  arm_timer(*m.p, node_, when);
  pass_checkpoint(m);
}

bool Timer::stop() {
  const detail::Visit visit;
  {
    const core::Caller caller;
    if (caller.actor() == nullptr || run_ != detail::run_number()) return false;
    if (!disarm_timer(caller.actor()->scheduler, node_)) return false;
  }
  node_.g->function.discard();  // This runs the program's code, so it must not hold the gate.
  node_.g->state = core::G::State::free;
  if (const core::Caller caller; caller.actor() != nullptr) {
    caller.actor()->scheduler.gs.give(caller.actor()->free_gs, *node_.g);
  }
  return true;
}

}  // namespace gmplab
