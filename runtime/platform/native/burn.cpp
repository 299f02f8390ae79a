// A loop of so many rounds takes longer when the CPU slows down or its SMT sibling wakes, and the
// kernel's clock of CPU time costs a system call to read. So `burn` reads the ordinary clock as
// fast as it can and adds up the steps, leaving out any step so long that the thread must have been
// off the CPU. Only the cost of one reading needs to be measured.

#include <algorithm>
#include <gmplab/platform/thread.hpp>

namespace gmplab::platform {
namespace {

/// The fastest of several batches, since any one may be interrupted. It takes about 20 us.
Duration measure_reading() noexcept {
  constexpr int batches = 16;
  constexpr int readings = 32;
  Duration fastest = forever;
  for (int batch = 0; batch < batches; ++batch) {
    const Time start = Clock::now();
    for (int taken = 1; taken < readings; ++taken) Clock::now();
    fastest = std::min(fastest, (Clock::now() - start) / readings);
  }
  return std::max(fastest, Duration(1));
}

const Duration reading = measure_reading();
/// No thread loses its CPU and gets it back in under a microsecond.
const Duration longest_step = std::chrono::microseconds(1) + 4 * reading;

}  // namespace

[[gnu::noinline]] Duration burn(Duration time, const Atomic<std::uint32_t>& interrupt) {
  // A burn lasts a whole number of readings. The next makes up the difference, so the mean is
  // exact.
  thread_local Duration overshoot{0};

  if (time <= Duration(0)) return Duration(0);
  if (interrupt.load(std::memory_order_relaxed) != 0) return time;
  Duration left = std::min(time, forever - reading) - overshoot;
  if (left > reading) {
    // The steps between readings miss the start of the first and the end of the last.
    left -= reading;
    for (Time last = Clock::now(); left > reading / 2;) {
      if (interrupt.load(std::memory_order_relaxed) != 0) {
        overshoot = Duration(0);
        return std::min(left, time);
      }
      const Time now = Clock::now();
      left -= now - last <= longest_step ? now - last : reading;
      last = now;
    }
  }
  overshoot = std::min(-left, reading);
  return Duration(0);
}

}  // namespace gmplab::platform
