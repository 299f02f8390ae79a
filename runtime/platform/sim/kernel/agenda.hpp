#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "platform/sim/model/tick.hpp"

namespace gmplab::sim {

/// The next event of each thread, earliest first; a tie goes to the lower thread number.
///
/// It is a tournament tree and not a heap, because a change then walks one fixed path with no
/// branch to mispredict. Each node is one word, with the time in the high bits and the thread in
/// the low ones, so comparing two events is one `min`. The high bits hold nine minutes from an
/// origin. All later times are stored as `far`, and the origin moves on once only those are left.
class Agenda {
 public:
  struct Event {
    Tick time;
    std::size_t thread;
  };

  /// The earliest event. Its time is `no_tick` if no thread has one.
  Event first() {
    if (tree_[1] >> thread_bits == far) [[unlikely]] {
      move_origin();
    }
    const std::size_t thread = tree_[1] & thread_mask;
    return {times_[thread], thread};
  }

  /// The thread of the first event begins to run. Its event stays until it is replaced, which
  /// saves a walk of the tree at every switch. Returns the thread whose event is second, or
  /// thread 0 if none is near.
  std::size_t begin(std::size_t thread) {
    Key earliest = far << thread_bits;
    for (std::size_t node = leaves_ + thread; node > 1; node /= 2) {
      earliest = std::min(earliest, tree_[node ^ 1U]);
    }
    horizon_ = after(origin_, earliest >> thread_bits);
    return earliest & thread_mask;
  }

  /// No thread but the running one has an event before this time.
  Tick horizon() const { return horizon_; }

  /// Replaces the thread's event. `no_tick` removes it.
  void set(std::size_t thread, Tick time) {
    times_[thread] = time;
    horizon_ = std::min(horizon_, time);
    Key* const tree = tree_.data();
    Key key = key_of(thread);
    for (std::size_t node = leaves_ + thread; node > 1; node /= 2) {
      tree[node] = key;
      key = std::min(key, tree[node ^ 1U]);
    }
    tree[1] = key;
  }

  /// Makes room for a thread with this number.
  void reserve(std::size_t thread) {
    if (thread < leaves_) return;
    leaves_ = std::bit_ceil(thread + 1);
    times_.resize(leaves_, no_tick);
    rebuild();
  }

 private:
  using Key = std::int64_t;

  static constexpr int thread_bits = 24;  // No host has the address space for more stacks.
  static constexpr Key thread_mask = (Key{1} << thread_bits) - 1;
  static constexpr Tick far = std::numeric_limits<Key>::max() >> thread_bits;

  Key key_of(std::size_t thread) const {
    return std::min(times_[thread] - origin_, far) << thread_bits | static_cast<Key>(thread);
  }

  [[gnu::noinline]] void move_origin() {
    const Tick earliest = std::ranges::min(times_);
    if (earliest == no_tick) return;
    origin_ = earliest;
    rebuild();
  }

  void rebuild() {
    tree_.resize(2 * leaves_);
    for (std::size_t thread = 0; thread < leaves_; ++thread)
      tree_[leaves_ + thread] = key_of(thread);
    for (std::size_t node = leaves_ - 1; node > 0; --node) {
      tree_[node] = std::min(tree_[2 * node], tree_[2 * node + 1]);
    }
  }

  Tick horizon_ = no_tick;
  Tick origin_ = boot_tick;
  std::size_t leaves_ = 0;
  std::vector<Tick> times_;  // By thread.
  std::vector<Key> tree_;    // The root is at 1, and the children of n are at 2n and 2n + 1.
};

}  // namespace gmplab::sim
