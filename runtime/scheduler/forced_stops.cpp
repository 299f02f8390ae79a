#include "scheduler/forced_stops.hpp"

#include <algorithm>

#include "scheduler/checkpoint.hpp"
#include "scheduler/handoff.hpp"
#include "scheduler/queues.hpp"
#include "scheduler/threads.hpp"
#include "scheduler/timers.hpp"
#include "scheduler/turns.hpp"

namespace gmplab::core {
namespace {

/// Lets the M go on with this claim.
void set_claim(M& m, std::uint32_t claim) {
  m.claim.store(claim);
  platform::futex_wake(m.claim);
}

}  // namespace

ForcedStops::ForcedStops(Scheduler& s)
    : s_(s),
      actor_(s.sysmon_actor),
      force_after_(s.policies.preempt->force_after()),
      requests_(force_after_ != forever ? s.most_procs : 0),
      standstills_(requests_.size()) {}

void ForcedStops::watch(P& p, Time now) {
  if (force_after_ == forever || (s_.collector.get() != nullptr && displaced_.empty())) return;
  Request& request = requests_[p.id];
  if (!still_stands(p, request)) {
    request = {};
    M* m = p.holder.load();
    if (m == nullptr || !is_asked_to_stop(p)) return;
    request = {.tick = p.tick.load(), .since = now, .m = m, .cpu_time = m->thread.cpu_time()};
  }
  if (is_wanted(p, now)) next_take_ = std::min(next_take_, later(request.since, force_after_));
}

void ForcedStops::act(Time now) {
  if (now < next_look()) return;
  const detail::InCompany so_that_no_soloist_is_held;
  if (now >= next_take_) take_ps(now);
  if (now >= next_hold_) hold_those_that_compute(now);
}

bool ForcedStops::still_stands(const P& p, const Request& request) const {
  return request.since != never && p.tick.load() == request.tick &&
         p.state.load() == P::State::running && p.holder.load() == request.m && is_asked_to_stop(p);
}

/// Whether anything waits for this P. If not, its G may as well go on.
bool ForcedStops::is_wanted(P& p, Time now) const {
  if ((p.signal.load() & (P::halt | P::park)) != 0 || has_work(p)) return true;
  return s_.everyone().idle.load() == 0 && next_timer(s_).when <= now;
}

void ForcedStops::take_ps(Time now) {
  next_take_ = never;
  for (const auto& p : s_.ps) {
    Request& request = requests_[p->id];
    if (!still_stands(*p, request) || !is_wanted(*p, now)) continue;
    const Time due = later(request.since, force_after_);
    if (now < due) {
      next_take_ = std::min(next_take_, due);
    } else if (try_to_take(*p, request)) {
      request = {};
    }
  }
}

/// If this fails, sysmon's next round tries again.
bool ForcedStops::try_to_take(P& p, const Request& request) {
  M& m = *request.m;
  const bool computes = m.thread.is_runnable();
  const Duration cpu_time = m.thread.cpu_time();
  // A thread that has been waiting for a CPU has had no chance to reach a checkpoint.
  if (computes && cpu_time - request.cpu_time < force_after_ / 2) return false;
  const Attempt attempt = keep_spare_m(actor_, p) ? try_to_claim(m, p, request) : Attempt::barred;
  if (attempt == Attempt::barred && !computes) lift_holds();
  if (attempt != Attempt::claimed) return false;

  G& g = *m.g;
  p.counters.add(computes ? Counter::forced_stops : Counter::forced_handoffs);
  note_stop(p, g, computes ? policy::Stop::preempted : policy::Stop::blocked);
  m.self.log.note({.kind = Event::Kind::left});
  p.signal.fetch_and(P::lasting | P::ping);
  p.state.store(P::State::searching);
  p.slice.end();
  if (computes) {
    p.counters.add(Counter::preemptions);
    m.thread.hold_while(m.claim, Claim::held);
    make_runnable(p, g, policy::Reason::preempted);
  } else {
    g.state = G::State::in_call;
    set_claim(m, Claim::loose);
  }
  hand_off(actor_, p);

  std::erase_if(displaced_, [&](const Displaced& known) { return known.m == &m; });
  displaced_.push_back({&m, cpu_time});
  hold_gap_ = s_.settings.sysmon_sleep;
  next_hold_ = Clock::now() + hold_gap_;
  return true;
}

ForcedStops::Attempt ForcedStops::try_to_claim(M& m, P& p, const Request& request) {
  const std::uint32_t before = m.claim.load();
  if ((before != Claim::none && before != Claim::granted) || m.is_in_runtime.load()) {
    return Attempt::ill_timed;
  }
  std::uint32_t claim = before;
  if (!m.claim.compare_exchange_strong(claim, before | Claim::asked)) return Attempt::ill_timed;

  // From here on, a G that enters the runtime clears the claim, so that the last step fails.
  claim = before | Claim::asked;
  if (!platform::fence_other_threads() || m.is_in_runtime.load()) {
    m.claim.compare_exchange_strong(claim, before);
    return Attempt::ill_timed;
  }
  if (!m.claim.compare_exchange_strong(claim, Claim::held)) return Attempt::ill_timed;

  // The M now keeps out of the runtime, so its fields stand still. It may have moved on before.
  const bool was_displaced = before == Claim::granted;
  const bool is_as_seen = (was_displaced ? m.assignment.p : m.p) == &p && still_stands(p, request);
  if (!is_as_seen || !(was_displaced || try_to_count_displaced())) {
    set_claim(m, before);
    return is_as_seen ? Attempt::barred : Attempt::ill_timed;
  }
  if (!was_displaced) p.tally = s_.ties.take_tally();
  m.g->is_tied = m.g->frame->is_displaced = true;
  m.g->frame->tied_m = &m;
  return Attempt::claimed;
}

/// A collector that is installed meanwhile waits for the count to fall to zero before its first
/// cycle.
bool ForcedStops::try_to_count_displaced() {
  if (!s_.ties.try_add_displaced()) return false;
  if (s_.collector.get() == nullptr) return true;
  s_.ties.remove_displaced();
  return false;
}

/// For when a G cannot lose its P, as at the cap on threads. It may be waiting for a
/// lock that a held G has, so those go on without a P, as far as their next call of the runtime.
void ForcedStops::lift_holds() {
  for (const Displaced& each : displaced_) {
    std::uint32_t held = Claim::held;
    if (!each.m->claim.compare_exchange_strong(held, Claim::waits)) continue;
    actor_.counters.add(Counter::lifted_holds);
    platform::futex_wake(each.m->claim);
  }
}

/// Whether some P has long kept Gs waiting, and could not be taken. Its G may be spinning on a held
/// G's lock, or waiting for it in a blocking call.
bool ForcedStops::is_any_p_stuck(Time now) {
  constexpr Duration patience = std::chrono::milliseconds(100);
  bool is_stuck = false;
  for (const auto& p : s_.ps) {
    const P::State state = p->state.load();
    const bool is_overdue = state == P::State::running
                                ? is_asked_to_stop(*p)
                                : state == P::State::in_call || state == P::State::searching;
    Standstill& seen = standstills_[p->id];
    if (!is_overdue || !has_work(*p)) {
      seen = {};
    } else if (const std::uint64_t tick = p->tick.load();
               seen.since == never || tick != seen.tick) {
      seen = {tick, now};
    } else {
      is_stuck |= now >= later(seen.since + patience, force_after_);
    }
  }
  return is_stuck;
}

/// A thread that slept may have woken, and one that was in the C library may have left it.
void ForcedStops::hold_those_that_compute(Time now) {
  std::erase_if(displaced_, [](const Displaced& each) {
    return (each.m->claim.load() & (Claim::held | Claim::loose)) == 0;
  });
  if (is_any_p_stuck(now)) lift_holds();
  bool any_computes = false;
  for (auto& [m, cpu_time] : displaced_) {
    const Duration before = std::exchange(cpu_time, m->thread.cpu_time());
    if (cpu_time == before || !m->thread.is_runnable()) continue;
    any_computes = true;
    std::uint32_t loose = Claim::loose;
    const bool has_woken = m->claim.compare_exchange_strong(loose, Claim::held);
    m->thread.hold_while(m->claim, Claim::held);
    actor_.counters.add(Counter::late_holds);
    if (has_woken) make_runnable(actor_, *m->g, policy::Reason::returned);
  }
  // A loop around a call of the C library takes a few tries to catch outside it.
  hold_gap_ =
      std::min(any_computes ? hold_gap_ * 5 / 4 : hold_gap_ * 8, s_.settings.sysmon_max_sleep);
  next_hold_ = displaced_.empty() ? never : now + hold_gap_;
}

}  // namespace gmplab::core
