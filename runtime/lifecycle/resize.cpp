// Changes the number of Ps. Every P that a run can have exists from its start, so policies and
// threads without a P never see their tables move.

#include "lifecycle/resize.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lifecycle/world.hpp"
#include "scheduler/checkpoint.hpp"
#include "scheduler/idle.hpp"
#include "scheduler/parked_ps.hpp"
#include "scheduler/queues.hpp"
#include "scheduler/turns.hpp"

namespace gmplab {
namespace core {
namespace {

bool has_member_below(const Group& group, int count) {
  return (group.members << (max_procs - count)).any();
}

void check_count(const Scheduler& s, int count) {
  if (count < 1 || count > s.most_procs) {
    throw BadInput(
        fmt::format("set_procs was given {}, but this run can have 1 to {} Ps (Config::most_procs)",
                    count, s.most_procs));
  }
  for (const auto& queue : s.shared) {
    if (has_member_below(queue->audience->widest(), count)) continue;
    throw BadInput(
        fmt::format("with {} Ps, the queue policy has a queue that none reaches", count));
  }
}

/// Moves the calling G to P 0, which always stays, and stops its own P instead.
void move_to_first_p(M& m) {
  Scheduler& s = m.p->scheduler;
  P& first = *s.ps.front();
  note_stop(*m.p, *m.g, policy::Stop::preempted);
  m.p->timesheet.turn_to(Activity::collector);
  {
    const HeldIdleLock held(s.idle_lock);
    std::ranges::find(s.world_stop.stopped(held), &first, &Assignment::p)->p = m.p;
  }
  first.signal.fetch_and(~P::halt);
  first.state.store(P::State::running);
  acquire(m, first);
  begin_slice(first, *m.g);
  note_run(first, *m.g);
  first.timesheet.turn_to(Activity::collector);
}

/// Returns the Gs that have lost their queue.
std::vector<policy::G*> shrink(Scheduler& s, int count) {
  s.set_procs(count);
  std::vector<Assignment> leaving;
  {
    const HeldIdleLock held(s.idle_lock);
    const auto stays = [&](const Assignment& stopped) { return stopped.p->id < count; };
    std::ranges::remove_copy_if(s.world_stop.stopped(held), std::back_inserter(leaving), stays);
    std::erase_if(s.world_stop.stopped(held), std::not_fn(stays));
  }
  std::vector<policy::G*> evicted;
  for (const Assignment& stopped : leaving) {
    if (stopped.g != nullptr) evicted.push_back(stopped.g);
    std::ranges::copy(retire(*stopped.p), std::back_inserter(evicted));
  }
  for (const auto& queue : s.shared) {
    if (has_member_below(*queue->audience, count)) continue;
    while (policy::G* g = take_one_from(*queue)) evicted.push_back(g);
  }
  return evicted;
}

void grow(Scheduler& s, int count) {
  for (int id = s.procs(); id < count; ++id) {
    P& p = *s.ps[id];
    p.timesheet.turn_to(Activity::collector);
    p.state.store(P::State::stopped);
    s.idle.note_back_from_retirement(p);
    open_inbox(p);
    s.world_stop.stopped(HeldIdleLock(s.idle_lock)).push_back({.p = &p});
  }
  s.set_procs(count);
}

/// With the world stopped. Every P is put back in service first, so that some that stay are.
void resize(M& m, int count) {
  Scheduler& s = m.self.scheduler;
  const HeldServiceLock held(s.service_lock);
  for (const auto& p : s.ps) grant(m.self, *p, held);

  std::vector<policy::G*> evicted;
  if (count >= s.procs()) {
    grow(s, count);
  } else {
    if (m.p->id >= count) move_to_first_p(m);
    evicted = shrink(s, count);
  }
  count_serving(s);
  if (s.dispatcher_seat.p != none) park(m.self, *s.ps[s.dispatcher_seat.p], held);
  for (policy::G* g : evicted) make_runnable(*m.p, static_cast<G&>(*g), policy::Reason::evicted);
}

}  // namespace

std::vector<policy::G*> retire(P& p) {
  std::vector<policy::G*> gs = take_queued_gs(p);
  p.timesheet.turn_to(Activity::retired);
  p.state.store(P::State::retired);
  p.scheduler.idle.note_retired(p);
  std::ranges::copy(close_inbox(p), std::back_inserter(gs));
  return gs;
}

}  // namespace core

void set_procs(int count) {
  core::Scheduler& s = core::running_m("gmplab::set_procs").self.scheduler;
  core::check_count(s, count);
  if (count == s.procs()) return;

  const core::StoppedWorld world("resize");
  core::resize(*core::current_m(), count);
}

}  // namespace gmplab
