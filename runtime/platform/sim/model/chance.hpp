#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <gmplab/random.hpp>

#include "platform/sim/model/model.hpp"

namespace gmplab::sim {

/// Every random choice of the machine: latencies, delays, drains and faults, all from the run's
/// seed.
///
/// A deep race needs one thread to stand still between two particular instructions while others
/// take many steps, even a trip through the kernel. Uniform jitter almost never does that. So
/// delays are rare and their lengths cover every order of magnitude, and since no one rate suits
/// every race, each seed picks its own.
class Chance {
 public:
  Chance(const Model& model, std::uint64_t seed)
      : model_(model),
        random_(seed, stream),
        calls_per_delay_(2 << random_.below(8)),
        calls_per_drain_(2 << random_.below(5)) {}

  /// How long the calling thread stands still before its next platform call.
  Tick delay() {
    if (random_.below(calls_per_delay_) != 0) return random_.below(jitter);
    return any_scale_up_to(model_.tester.longest_delay);
  }

  /// Whether the oldest buffered store becomes visible before the next platform call.
  bool drains() { return random_.below(calls_per_drain_) == 0; }
  int below(int bound) { return random_.below(bound); }

  /// The time for one line to arrive, with jitter. Without it, two threads in tight loops would
  /// fall in step, and each might find the other's lock open every time.
  Tick latency(Distance distance) {
    return model_.latency(distance) +
           either_way(model_.jitters[static_cast<std::size_t>(distance)]);
  }
  /// The same for a futex call. A waiter and its waker would leave the kernel in step without it.
  Tick jitter_of_a_call() { return either_way(model_.kernel.jitter); }

  bool thread_start_fails() { return happens(model_.fault.thread_start); }

  /// How long until a futex wait returns for no reason; `no_tick` if it does not.
  Tick spurious_wake() {
    return happens(model_.fault.spurious_wake) ? any_scale_up_to(model_.tester.longest_delay)
                                               : no_tick;
  }

  Tick timer_lateness() {
    if (model_.fault.late_timer == 0) return 0;
    return static_cast<Tick>(random_.next() % (model_.fault.late_timer + 1));
  }

 private:
  static constexpr std::uint64_t stream = 0x6d616368696e65;  // Far from any P's or workload's.
  static constexpr int jitter = 4;  // Ticks; enough to reorder threads that run in step.

  Tick either_way(Tick most) {
    return most == 0 ? 0 : random_.below(static_cast<int>(2 * most + 1)) - most;
  }
  bool happens(double probability) { return probability > 0 && random_.uniform() < probability; }

  /// A random time from 1 to `longest`, in which each power of two is equally likely.
  Tick any_scale_up_to(Tick longest) {
    const int scales = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(longest)));
    const std::uint64_t low = std::uint64_t{1} << random_.below(scales);
    return std::min(longest, static_cast<Tick>(low + random_.next() % low));
  }

  const Model& model_;
  Random random_;
  int calls_per_delay_;
  int calls_per_drain_;
};

}  // namespace gmplab::sim
