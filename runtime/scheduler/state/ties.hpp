#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <gmplab/detail/lock.hpp>
#include <mutex>
#include <queue>
#include <vector>

namespace gmplab::core {

/// The values of `M::claim`, which says where a tied G's M stands with its P. See tied.hpp.
struct Claim {
  /// The M has the P in `M::p`, if it has any.
  static constexpr std::uint32_t none = 0;
  /// Sysmon adds this bit to `none` or `granted` while it finds out whether it may take the P.
  static constexpr std::uint32_t asked = 1;
  /// The M has been given the P in `M::assignment`, and has yet to notice.
  static constexpr std::uint32_t granted = 2;
  /// Sysmon has taken the P, and queues the G. Its signal keeps the thread still.
  static constexpr std::uint32_t held = 4;
  /// Sysmon has taken the P while the thread slept in the kernel. The G is in no queue.
  static constexpr std::uint32_t loose = 8;
  /// The G is parked or queued, and nothing holds the thread. In the runtime it waits for a P.
  static constexpr std::uint32_t waits = 16;
  /// No P will come, because the run is over.
  static constexpr std::uint32_t over = 32;
};

/// The books on Ms that are tied to a G. Any thread may call any method.
class alignas(platform::cache_line) Ties {
 public:
  /// `spare_threads` is how many Ms the run may have beyond one for each P.
  Ties(int most_procs, int spare_threads) : most_ties_(spare_threads), next_tally_(most_procs) {}

  /// False if one more tie could leave a P that no M is free to serve.
  bool try_add() {
    if (ties_.fetch_add(1) < most_ties_) return true;
    remove();
    return false;
  }
  void remove() { ties_.fetch_sub(1); }

  /// The Gs that were stopped by force, and have not called the runtime with a P since.
  int displaced() const { return displaced_.load(); }
  /// Like `try_add` and `remove`, for those.
  bool try_add_displaced() {
    if (!try_add()) return false;
    displaced_.fetch_add(1);
    return true;
  }
  void remove_displaced() {
    displaced_.fetch_sub(1);
    remove();
  }

  /// For the P that a G has lost, since the G keeps the tally that the P had.
  int take_tally() {
    const std::lock_guard held(lock_);
    if (free_tallies_.empty()) return next_tally_++;
    const int lowest = free_tallies_.top();
    free_tallies_.pop();
    return lowest;
  }
  /// Takes back one of the G's tally and that of its new P. Returns the other, which is the lower,
  /// since `PerP` is quickest for the low ones.
  int return_tally(int kept_tally, int tally_of_p) {
    const std::lock_guard held(lock_);
    free_tallies_.push(std::max(kept_tally, tally_of_p));
    return std::min(kept_tally, tally_of_p);
  }

 private:
  const int most_ties_;
  platform::Atomic<int> ties_{0};
  platform::Atomic<int> displaced_{0};

  detail::Lock lock_;
  int next_tally_;
  std::priority_queue<int, std::vector<int>, std::greater<>> free_tallies_;
};

}  // namespace gmplab::core
