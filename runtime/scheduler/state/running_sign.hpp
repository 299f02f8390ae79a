#pragma once

#include <cstdint>
#include <gmplab/platform/atomic.hpp>
#include <gmplab/policy/policy.hpp>
#include <optional>

namespace gmplab::core {

/// Where a P's holder shows other threads which G it runs, for `View::running`.
class alignas(platform::cache_line) RunningSign {
 public:
  void show(const policy::G& g, Time now) {
    id_.store(changing, std::memory_order_relaxed);
    since_.store(now, std::memory_order_release);
    deadline_.store(g.deadline, std::memory_order_release);
    priority_.store(g.priority, std::memory_order_release);
    group_.store(g.group, std::memory_order_release);
    has_left_.store(false, std::memory_order_release);
    id_.store(g.id, std::memory_order_release);
  }
  void note_left() { has_left_.store(true, std::memory_order_release); }

  /// Any thread. It never waits for the holder, so a sign that is being changed reads as a turn
  /// that is over.
  policy::RunningG read() const {
    policy::RunningG seen{.id = id_.load(std::memory_order_acquire),
                          .since = since_.load(std::memory_order_acquire),
                          .deadline = deadline_.load(std::memory_order_acquire),
                          .priority = priority_.load(std::memory_order_acquire),
                          .group = group_.load(std::memory_order_acquire)};
    if (has_left_.load(std::memory_order_acquire) || seen.id == changing ||
        seen.id != id_.load(std::memory_order_relaxed)) {
      seen.turn = policy::RunningG::Turn::over;
    }
    return seen;
  }

 private:
  /// No G has this id.
  static constexpr std::uint64_t changing = 0;

  platform::Atomic<std::uint64_t> id_{changing};
  platform::Atomic<Time> since_{Time()};
  platform::Atomic<Time> deadline_{never};
  platform::Atomic<int> priority_{0};
  platform::Atomic<int> group_{0};
  platform::Atomic<bool> has_left_{false};
};

}  // namespace gmplab::core
