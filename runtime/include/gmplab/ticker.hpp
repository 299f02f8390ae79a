#pragma once

#include <gmplab/detail/alarm.hpp>
#include <stdexcept>

namespace gmplab {

/// Delivers a time once a period to `recv`, `try_recv` or an `on_recv` case. A late receiver gets
/// the first tick that it missed and skips the others, and later ticks keep to the same beat.
/// Copies share one ticker. Any thread may stop or reset it.
class Ticker : public detail::TimeSource {
 public:
  /// Throws std::invalid_argument unless the period is positive, as does `reset`.
  explicit Ticker(AnyDuration period) : TimeSource(first_tick(period), period) {}

  void stop() const { set(never, forever); }
  /// The next tick is one new period from now.
  void reset(AnyDuration period) const { set(first_tick(period), period); }

 private:
  static Time first_tick(Duration period) {
    if (period <= Duration(0)) throw std::invalid_argument("a Ticker's period must be positive");
    return later(Clock::now(), period);
  }
};

}  // namespace gmplab
