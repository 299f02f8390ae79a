#include "gc/pacer.hpp"

#include <algorithm>

namespace gmplab::gc {
namespace {

/// Rare enough that the shared count is not contended.
constexpr std::int64_t longest_step = 8192;
constexpr std::int64_t steps_in_min_heap = 16;
/// Go's bound on how far a cycle may overshoot its goal.
constexpr double overshoot = 0.1;

double share(std::int64_t part, std::int64_t whole) {
  return part >= whole ? 1 : static_cast<double>(part) / whole;
}

}  // namespace

Pacer::Pacer(const Tuning& tuning)
    : tuning_(tuning), step_(std::min(longest_step, tuning.min_heap / steps_in_min_heap)) {
  aim();
}

void Pacer::aim() {
  goal_ = std::max(tuning_.min_heap, static_cast<std::int64_t>(live_ * (1 + tuning_.growth)));
  trigger_ = live_ + static_cast<std::int64_t>((goal_ - live_) * tuning_.trigger);
}

void Pacer::begin_marking() { start_ = heap(); }

void Pacer::end_marking(std::int64_t marked) {
  peak_ = peak();
  live_ = marked;
  heap_.store(marked + heap() - start_);
  aim();
}

bool Pacer::outruns(std::int64_t marked) const {
  const std::int64_t runway = std::max<std::int64_t>(goal_ - start_, 0);
  const double earned = runway * share(marked, live_ > 0 ? live_ : start_) +
                        overshoot * goal_ * share(marked, start_);
  return heap() - start_ > earned;
}

std::int64_t Pacer::peak() const { return std::max(peak_, heap_.peek()); }

}  // namespace gmplab::gc
