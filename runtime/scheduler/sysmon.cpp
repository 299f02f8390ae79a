#include "scheduler/sysmon.hpp"

#include <algorithm>

#include "scheduler/handoff.hpp"
#include "scheduler/polling.hpp"
#include "scheduler/queues.hpp"
#include "scheduler/threads.hpp"
#include "scheduler/timers.hpp"
#include "scheduler/wake.hpp"

namespace gmplab::core {

Sysmon::Sysmon(Scheduler& s, Time now)
    : s_(s),
      actor_(s.sysmon_actor),
      longest_sleep_(
          std::min(s.settings.sysmon_max_sleep, s.policies.preempt->sysmon_sleep_limit())),
      watched_(s.most_procs),
      forced_stops_(s) {
  if (!s.policies.tickers.empty() && s.dispatcher_seat.cpu == none) {
    // In the place of a dispatcher, sysmon shares a CPU with a P, and must leave it time to run.
    ticks_.emplace(actor_, s.policies.wants_dispatcher ? s.settings.sysmon_sleep : Duration(0),
                   now);
  }
  plan_round(now, /*alert=*/true);
}

bool Sysmon::sleep(Time now, Time at_latest) {
  const std::uint32_t wakes = s_.sysmon.wakes();
  if (s_.run_is_over()) return false;
  if (dozing_ && doze_has_ended()) {
    // As in Go, a doze that lasts until its timer is due does not shorten sysmon's sleep.
    const Time woken = Clock::now();
    if (woken < next_round_) plan_round(woken, /*alert=*/true);
  }
  const Time other_duty = std::min({next_round_, next_retry_, at_latest, s_.sysmon.wake_up_by(),
                                    next_poll_or_cycle(now), forced_stops_.next_look()});
  const Time tick = ticks_ && !dozing_ ? ticks_->next() : never;
  std::optional<platform::ExactTimers> exact;
  if (tick != never) exact.emplace();  // The slack of any sleep could make it miss a tick.
  s_.sysmon.sleep(wakes, std::min(tick, other_duty));
  return true;
}

void Sysmon::act(Time now) {
  if (now >= next_round_ && !doze_if_all_idle(now)) make_round(now);
  forced_stops_.act(now);
  if (ticks_ && !dozing_) ticks_->make_due(now);
  if (now >= s_.sysmon.wake_up_by()) {
    s_.sysmon.clear_wake_up();
    open_throttled_queues(s_);
    wake_for_queued_work(actor_);
  }
  retry_threads(now);
  poll_if_neglected(actor_, now);
  Collector* collector = s_.collector.get();
  if (collector == nullptr || now < collector->forced_cycle_at()) return;
  if (G* g = collector->force_cycle()) make_runnable(actor_, *g, policy::Reason::submitted);
}

void Sysmon::make_round(Time now) {
  actor_.counters.add(Counter::sysmon_rounds);
  bool took_any = false;
  for (const auto& p : s_.ps) took_any |= inspect(*p, now);
  // As in Go, taking a P keeps sysmon alert, and asking a G to stop does not.
  plan_round(Clock::now(), /*alert=*/took_any);
}

void Sysmon::plan_round(Time now, bool alert) {
  if (!s_.policies.needs_sysmon) return;
  rounds_without_retake_ = alert ? 0 : rounds_without_retake_ + 1;
  if (alert) sleep_ = s_.settings.sysmon_sleep;
  if (rounds_without_retake_ > s_.settings.sysmon_patience) sleep_ *= 2;
  sleep_ = std::min(sleep_, longest_sleep_);
  next_round_ = now + sleep_;
}

/// If every P is idle or parked, puts off the next round until a P is taken or the next timer is
/// due.
bool Sysmon::doze_if_all_idle(Time now) {
  if (!dozing_ && !s_.every_p_rests()) return false;
  const Time timer = next_timer(s_).when;
  const HeldIdleLock held(s_.idle_lock);
  dozing_ = s_.every_p_rests() && timer > now;
  s_.sysmon.set_dozing(dozing_, held);
  if (dozing_) next_round_ = timer;
  return dozing_;
}

bool Sysmon::doze_has_ended() {
  dozing_ = s_.sysmon.dozes(HeldIdleLock(s_.idle_lock));
  return !dozing_;
}

/// Go's `retake`, for one P. True if sysmon took the P.
bool Sysmon::inspect(P& p, Time now) {
  auto& [slice, call] = watched_[p.id];
  P::State state = p.state.load(std::memory_order_acquire);
  if (state != P::State::running && state != P::State::in_call) {
    slice = {};
    return false;
  }

  const std::uint64_t tick = p.tick.load(std::memory_order_relaxed);
  slice.see(tick, now);
  const bool expired = s_.policies.preempt->expired(actor_.view(Counter::hook_preempt_expired),
                                                    p.id, now - slice.since);
  if (expired) {
    p.expired_tick.store(tick);
    p.signal.fetch_or(P::preempt);
  }
  if (state == P::State::running) {
    forced_stops_.watch(p, now);
    return false;
  }

  call.see(p.calls.load(std::memory_order_relaxed), now);
  const policy::Call seen{p.id, call.times, now - call.since, expired};
  if (!s_.policies.handoff->retakes(actor_.view(Counter::hook_handoff_retakes), seen)) return false;
  if (!p.state.compare_exchange_strong(state, P::State::searching)) return false;
  p.counters.add(Counter::retakes);
  // The request to stop was meant for the G in the call, and must not hit the P's next G.
  if (expired) p.signal.fetch_and(~P::preempt);
  p.slice.end();
  slice = {};
  hand_off(actor_, p);
  return true;
}

/// Retries have a schedule of their own, because under some policies sysmon makes no rounds.
void Sysmon::retry_threads(Time now) {
  const bool refused = retry_refused_threads(actor_);
  const Duration longer = std::max(2 * retry_gap_, s_.settings.sysmon_sleep);
  retry_gap_ = refused ? std::min(longer, s_.settings.sysmon_max_sleep) : Duration(0);
  next_retry_ = refused ? now + retry_gap_ : never;
}

Time Sysmon::next_poll_or_cycle(Time now) const {
  const Collector* collector = s_.collector.get();
  const Time forced_cycle = collector != nullptr ? collector->forced_cycle_at() : never;
  // While every P is idle, the watcher waits in the poller, and sysmon need not poll.
  if (s_.network.get() == nullptr || dozing_) return forced_cycle;
  return std::min(forced_cycle, next_sysmon_poll(s_, now));
}

}  // namespace gmplab::core
