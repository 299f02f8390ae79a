#include "scheduler/ticks.hpp"

#include <algorithm>

#include "scheduler/parked_ps.hpp"
#include "scheduler/tick_actions.hpp"

namespace gmplab::core {

Ticks::Ticks(Actor& actor, Duration shortest, Time now) : actor_(actor) {
  for (Mix::Ticker ticker : actor.scheduler.policies.tickers) {
    ticker.period = std::max({ticker.period, shortest, actor.scheduler.settings.shortest_tick});
    due_.push_back({ticker, later(now, ticker.period)});
  }
}

Time Ticks::next() const {
  return std::min(std::ranges::min(due_, {}, &Due::at).at, next_parked_timer(actor_.scheduler));
}

void Ticks::make_due(Time now) {
  fire_parked_timers(actor_);
  for (auto& [ticker, at] : due_) {
    if (now < at) continue;
    // Counting from the planned time keeps the period from drifting by each wake-up's delay.
    at = now - at < ticker.period ? at + ticker.period : later(now, ticker.period);
    TickActions actions(actor_, ticker.kind, in_hand_);
    ticker.policy->on_tick(actor_.view(Counter::hook_on_tick), actions);
  }
}

}  // namespace gmplab::core
