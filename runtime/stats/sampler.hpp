#pragma once

#include <algorithm>
#include <climits>
#include <cstdint>
#include <gmplab/random.hpp>
#include <gmplab/time.hpp>

namespace gmplab::core {

/// Picks the events that are worth a look at the clock. The gaps are random, because a fixed one
/// would fall in step with a workload that repeats itself.
class Sampler {
 public:
  /// Picks one event in `period` on average, and none if that is 0. The first `exact` events
  /// are all picked, so that a total over few of them is no estimate.
  Sampler(int period, int exact, Random random)
      : random_(random), period_(period), exact_(exact), left_(exact > 0 ? 1 : first_gap()) {}

  /// How many events this one stands for; 0 if it is not picked.
  int pick() { return __builtin_expect(--left_ > 0, 1) ? 0 : take_pick(); }

  bool enabled() const { return period_ != 0; }

 private:
  [[gnu::noinline]] int take_pick() {
    if (period_ == 0 || exact_ == 0) {
      left_ = gap();
      return period_;
    }
    left_ = --exact_ > 0 ? 1 : first_gap();
    return 1;
  }
  int gap() { return period_ == 0 ? INT_MAX : 1 + random_.below(2 * period_ - 1); }
  /// Distributed as what is left of a gap at any moment, so the first events are as likely as any.
  int first_gap() {
    const int whole = gap();
    return period_ == 0 ? whole : std::min(whole, 1 + random_.below(2 * period_));
  }

  Random random_;
  int period_;
  int exact_;
  int left_;
};

/// Times an event that may stand for several, or for none.
class Stopwatch {
 public:
  void start(int weight) {
    weight_ = weight;
    if (weight > 0) began_ = Clock::now();
  }
  /// In nanoseconds, times the weight.
  std::uint64_t stop() const { return weight_ > 0 ? (Clock::now() - began_).count() * weight_ : 0; }

 private:
  Time began_;
  int weight_ = 0;
};

}  // namespace gmplab::core
