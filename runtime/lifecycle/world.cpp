// Stopping the world, and starting it again. The G that asks takes the Ps that no M is using, and
// the others stop themselves: a G at its next checkpoint, an M as it searches.

#include "lifecycle/world.hpp"

#include "scheduler/checkpoint.hpp"
#include "scheduler/dispatch.hpp"
#include "scheduler/idle.hpp"
#include "scheduler/queues.hpp"
#include "scheduler/threads.hpp"
#include "scheduler/wake.hpp"

namespace gmplab::core {
namespace {

/// Stops the Ps that have no M to stop them. This has to be repeated, because a P can enter a call,
/// or begin to wait for a thread, without having seen the request to stop.
void take_unused_ps(Scheduler& s, const HeldIdleLock& held) {
  while (P* p = take_idle(s, s.everyone(), held)) s.world_stop.add({.p = p}, held);
  s.idle.for_each_parked(s.most_procs, [&](int id) {
    if (s.idle.take_parked(*s.ps[id], held)) s.world_stop.add({.p = s.ps[id].get()}, held);
  });
  while (const std::optional<Assignment> waiting = s.threads.take_waiting(held)) {
    if (waiting->spinning) uncount_spinner(*waiting->p);
    s.world_stop.add({.p = waiting->p, .g = waiting->g}, held);
  }
  for (const auto& p : s.ps) {
    P::State in_call = P::State::in_call;
    if (p->state.load() == in_call &&
        p->state.compare_exchange_strong(in_call, P::State::stopped)) {
      s.world_stop.add({.p = p.get()}, held);
    }
  }
}

void stop_others(M& m) {
  Scheduler& s = m.p->scheduler;
  HeldIdleLock held(s.idle_lock);
  s.world_stop.begin(s.procs() - 1, held);
  for (int id = 0; id < s.procs(); ++id) {
    if (id != m.p->id) s.ps[id]->signal.fetch_or(P::halt);
  }
  while (true) {
    take_unused_ps(s, held);
    const std::uint32_t missing = s.world_stop.missing();
    held.unlock();
    if (missing == 0) return;
    if (s.run_is_over()) depart(m, {Departure::Kind::abandon});
    s.world_stop.wait(missing, Clock::now() + s.settings.world_retry);
    held.lock();
  }
}

void start_others(P& own) {
  Scheduler& s = own.scheduler;
  std::vector<Assignment> busy;
  std::vector<P*> idled;
  for (const HeldIdleLock held(s.idle_lock); const Assignment& stopped : s.world_stop.end(held)) {
    P& p = *stopped.p;
    p.signal.fetch_and(~P::halt);
    if (stopped.g != nullptr || queued(p) > 0) {
      p.timesheet.turn_to(Activity::idle);  // Until an M has woken for it.
      p.state.store(P::State::searching);
      busy.push_back(stopped);
    } else {
      put_idle(*idled.emplace_back(&p), held);
    }
  }

  for (const Assignment& assignment : busy) {
    HeldIdleLock held(s.idle_lock);
    s.idle.prefer_former_m(*assignment.p, held);
    start_m(own, assignment, std::move(held));
  }
  // A thread that queued a G while the world was stopped found no idle P to wake for it.
  wake_for_queued_work(own);
  for (P* p : idled) {
    if (p->inbox.size() > 0) announce_to(own, *p, /*is_first=*/true, policy::Reason::moved);
  }
  wake_spinner(own, s.everyone());  // For timers, the network and marking.
}

}  // namespace

StoppedWorld::StoppedWorld(const char* name)
    : s_(running_m("stopping the world").self.scheduler), name_(name) {
  s_.world_stop.begin_turn();
  activity_.emplace(Activity::collector);
  M& m = *current_m();
  m.p->counters.add(Counter::world_stops);
  was_preemptible_ = std::exchange(m.g->preemptible, false);
  asked_ = Clock::now();
  stop_others(m);
  stopped_ = Clock::now();
}

StoppedWorld::~StoppedWorld() {
  M& m = *current_m();
  start_others(*m.p);
  s_.world_stop.pauses()[std::string(name_) + "_pause"].add(Clock::now() - asked_);
  s_.world_stop.pauses()[std::string(name_) + "_stopping"].add(stopped_ - asked_);
  m.g->preemptible = was_preemptible_;
  activity_.reset();
  s_.world_stop.end_turn();
}

}  // namespace gmplab::core
