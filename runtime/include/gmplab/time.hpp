#pragma once

#include <chrono>

namespace gmplab {

using Duration = std::chrono::nanoseconds;

/// The machine's monotonic clock: real on the native machine, virtual on a simulated one.
struct Clock {
  using duration = Duration;
  using rep = Duration::rep;
  using period = Duration::period;
  using time_point = std::chrono::time_point<Clock>;
  static constexpr bool is_steady = true;

  static time_point now() noexcept;
};

using Time = Clock::time_point;

inline constexpr Time never = Time::max();
inline constexpr Duration forever = Duration::max();

/// `start + wait`, or `never` where that would overflow.
constexpr Time later(Time start, Duration wait) {
  return wait >= never - start ? never : start + wait;
}

}  // namespace gmplab
