#pragma once

#include <chrono>
#include <concepts>
#include <stdexcept>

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

namespace detail {
template <class T>
concept ChronoType = requires {
  typename T::period;
};
/// A type from outside std::chrono that converts to one of its types, as std::atomic<Time> does.
template <class T, class Target>
concept ConvertsItselfTo = !ChronoType<T> && std::convertible_to<const T&, Target>;
}  // namespace detail

/// A `Duration` that is made from any unit and number type of std::chrono, whose own conversions
/// overflow silently. Every call that a program can give a duration takes this type.
///
/// It rounds to the nearest nanosecond. Beyond 292 years it becomes `forever`, or
/// `Duration::min()` if it is negative. NaN throws std::invalid_argument.
class AnyDuration : public Duration {
 public:
  AnyDuration() = default;
  constexpr AnyDuration(Duration exact) : Duration(exact) {}
  template <class Rep, class Period>
  constexpr AnyDuration(std::chrono::duration<Rep, Period> time)
      : Duration(
            nearest(static_cast<long double>(time.count()) * (1e9L * Period::num / Period::den))) {}
  template <detail::ConvertsItselfTo<Duration> T>
  constexpr AnyDuration(const T& time) : Duration(static_cast<const Duration&>(time)) {}

 private:
  /// A long double holds every count of nanoseconds exactly.
  static constexpr Duration nearest(long double nanoseconds) {
    if (nanoseconds >= max().count()) return max();
    if (nanoseconds <= min().count()) return min();
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): std::llround is not constexpr
    if (nanoseconds >= 0) return Duration(static_cast<rep>(nanoseconds + 0.5L));
    if (nanoseconds < 0) return Duration(static_cast<rep>(nanoseconds - 0.5L));
    throw std::invalid_argument("gmplab was given a duration or a time that is not a number (NaN)");
  }
};

/// The same for a `Time`: one that is too far ahead becomes `never`.
class AnyTime : public Time {
 public:
  AnyTime() = default;
  template <class Unit>
  constexpr AnyTime(std::chrono::time_point<Clock, Unit> time)
      : Time(AnyDuration(time.time_since_epoch())) {}
  template <detail::ConvertsItselfTo<Time> T>
  constexpr AnyTime(const T& time) : Time(static_cast<const Time&>(time)) {}
};

/// `start + wait` without overflow. It is `never` if either is endless, or if the sum is too late.
constexpr Time later(AnyTime start, AnyDuration wait) {
  if (start == never || wait == forever) return never;
  Duration::rep sum = 0;
  if (__builtin_add_overflow(start.time_since_epoch().count(), wait.count(), &sum)) {
    return wait > Duration(0) ? never : Time::min();
  }
  return Time(Duration(sum));
}

}  // namespace gmplab
