#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "platform/sim/tick.hpp"

namespace gmplab::sim {

/// The next event of each thread, earliest first; a tie goes to the lower thread number.
///
/// It is a tournament tree and not a heap, because a change then walks one fixed path with no
/// branch to mispredict.
class Agenda {
 public:
  struct Event {
    Tick time = no_tick;
    std::size_t thread = 0;
  };

  /// Its time is `no_tick` if no thread has an event.
  const Event& first() const { return tree_[1]; }

  /// The thread of the first event begins to run. Its event stays until it is replaced, which
  /// saves a walk of the tree at every switch.
  void begin_first() {
    Tick earliest = no_tick;
    for (std::size_t node = leaves_ + first().thread; node > 1; node /= 2) {
      earliest = std::min(earliest, tree_[node ^ 1U].time);
    }
    horizon_ = earliest;
  }

  /// No thread but the running one has an event before this time.
  Tick horizon() const { return horizon_; }

  /// Replaces the thread's event. `no_tick` removes it.
  void set(std::size_t thread, Tick time) {
    while (thread >= leaves_) grow();
    horizon_ = std::min(horizon_, time);
    Event* const tree = tree_.data();
    std::size_t node = leaves_ + thread;
    tree[node] = {time, thread};
    for (; node > 1; node /= 2) {
      const Event rival = tree[node ^ 1U];
      // A right child's rival has the lower numbers, so it also wins a tie.
      const bool beaten = rival.time - static_cast<Tick>(node & 1U) < time;
      thread ^= (thread ^ rival.thread) & -static_cast<std::size_t>(beaten);
      time = std::min(time, rival.time);
      tree[node / 2] = {time, thread};
    }
  }

 private:
  [[gnu::noinline]] void grow() {
    const std::vector<Event> events(tree_.begin() + static_cast<std::ptrdiff_t>(leaves_),
                                    tree_.end());
    leaves_ *= 2;
    tree_.assign(2 * leaves_, Event{});
    for (const Event& event : events) {
      if (event.time != no_tick) set(event.thread, event.time);
    }
  }

  Tick horizon_ = no_tick;
  std::size_t leaves_ = 1;
  std::vector<Event> tree_{2};  // The root is at 1, and the children of n are at 2n and 2n + 1.
};

}  // namespace gmplab::sim
