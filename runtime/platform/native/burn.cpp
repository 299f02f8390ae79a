// A loop of so many rounds takes longer when the CPU slows down or its SMT sibling wakes, and the
// kernel's clock of CPU time costs a system call to read. So `burn` reads the ordinary clock as
// fast as it can and adds up the steps, leaving out any step so long that the thread must have been
// off the CPU. It needs no calibration, and follows the CPU's speed as that changes.

#include <algorithm>
#include <gmplab/platform/thread.hpp>
#include <utility>

namespace gmplab::platform {
namespace {

/// What one thread has learnt from its burns so far, in nanoseconds.
struct Pace {
  /// A running mean of the time between two readings, which one long step barely moves.
  float step = 25;
  /// How far the last burn ran over. The next is that much shorter, so the mean is exact.
  std::int64_t overshoot = 0;
};

/// Time that no step measures: the call itself, and parts of the first and last clock reading.
constexpr float steps_unseen = 1.5F;

/// No thread loses its CPU and gets it back this quickly.
constexpr std::int64_t shortest_absence = 1000;

}  // namespace

[[gnu::noinline]] Duration burn(Duration time, const Atomic<std::uint32_t>& interrupt) {
  thread_local Pace pace;
  const auto steps = [](float count) { return static_cast<std::int64_t>(count * pace.step); };

  if (time <= Duration(0)) return Duration(0);
  if (interrupt.load(std::memory_order_relaxed) != 0) return time;
  const std::int64_t unseen = steps(steps_unseen);
  std::int64_t left = std::min(time, forever / 2).count() - std::exchange(pace.overshoot, 0);
  if (left > unseen) {
    left -= unseen;
    for (Time last = Clock::now(); left > 0;) {
      if (interrupt.load(std::memory_order_relaxed) != 0) return std::min(Duration(left), time);
      const Time now = Clock::now();
      const std::int64_t step = (now - std::exchange(last, now)).count();
      left -= step < shortest_absence + steps(4) ? step : steps(1);
      pace.step += (std::min(static_cast<float>(step), 4 * pace.step + 1) - pace.step) / 32;
    }
  }
  pace.overshoot = std::min(-left, steps(2));
  return Duration(0);
}

}  // namespace gmplab::platform
