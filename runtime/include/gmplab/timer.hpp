#pragma once

#include <cstddef>
#include <cstdint>
#include <gmplab/detail/park.hpp>
#include <gmplab/go.hpp>
#include <utility>

namespace gmplab {

namespace detail {

class Race;

/// A place in a P's timer heap. That heap's lock guards `position`.
struct TimerNode {
  static constexpr std::size_t unarmed = SIZE_MAX;

  /// The G that becomes runnable.
  core::G* g = nullptr;
  /// Instead of a G: the race that the timer takes part in.
  Race* race = nullptr;
  std::size_t position = unarmed;
  int p = none;
};

}  // namespace detail

/// Starts a function as a new G at a set time, unless it is stopped or destroyed first.
class Timer {
 public:
  /// Only a G may arm one.
  template <class Function>
  Timer(AnyTime when, Function&& function, Site site = Site::here()) {
    arm(when, detail::ClosureSource::of(std::forward<Function>(function)), site);
  }
  template <class Function>
  Timer(AnyDuration wait, Function&& function, Site site = Site::here())
      : Timer(later(Clock::now(), wait), std::forward<Function>(function), site) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { stop(); }

  /// True if this call kept the function from running. Any thread may call it.
  bool stop();

 private:
  void arm(Time when, detail::ClosureSource function, Site site);

  detail::TimerNode node_;
  std::uint32_t run_ = detail::run_number();
};

}  // namespace gmplab
