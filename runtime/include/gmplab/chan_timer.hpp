#pragma once

#include <gmplab/detail/alarm.hpp>

namespace gmplab {

/// Delivers one time, when that time has come, to `recv`, `try_recv` or an `on_recv` case.
/// Copies share one timer. Any thread may stop or reset it, and no receive after that gets the
/// time that was set before.
class ChanTimer : public detail::TimeSource {
 public:
  explicit ChanTimer(AnyTime when) : TimeSource(when, once) {}
  explicit ChanTimer(AnyDuration wait) : ChanTimer(later(Clock::now(), wait)) {}

  // Each returns whether the timer had yet to deliver its time.

  bool stop() const { return reset(never); }
  bool reset(AnyTime when) const { return set(when, once); }
  bool reset(AnyDuration wait) const { return reset(later(Clock::now(), wait)); }

 private:
  static constexpr Duration once{0};
};

}  // namespace gmplab
