#pragma once

#include <cstdint>
#include <gmplab/go.hpp>

namespace gmplab::policy {

/// Somewhere that a runnable G can be put, or looked for.
struct Place {
  enum class Kind : std::uint8_t { next, local, shared, inbox, woken_m };

  /// The caller's next slot. The G that was there moves to the local queue.
  static constexpr Place next() { return {Kind::next, 0}; }
  /// The caller's local queue.
  static constexpr Place local() { return {Kind::local, 0}; }
  static constexpr Place shared(int queue = 0) { return {Kind::shared, queue}; }
  /// Any P's inbox. The P is woken if it is idle, and moves the G to its local queue. If the P is
  /// parked, the next one in service gets the G.
  static constexpr Place inbox(int p) { return {Kind::inbox, p}; }
  /// Shared queue 0; and if a P is idle, that queue's first G goes straight to an M woken for it.
  static constexpr Place woken_m() { return {Kind::woken_m, 0}; }

  constexpr Place(Kind kind, int index) : kind(kind), index(index) {}

  /// For a G from `go`: its spawner then gives up the P, and is placed as `stepped_back`.
  constexpr Place before_spawner() const {
    Place same = *this;
    same.spawner_steps_back = true;
    return same;
  }
  /// Once the G is there, P `p` is asked to stop the G that it runs. `none` asks no P.
  constexpr Place stopping(int p) const {
    Place same = *this;
    same.p_to_stop = static_cast<std::int16_t>(p);
    return same;
  }

  Kind kind;
  bool spawner_steps_back = false;
  std::int16_t p_to_stop = none;
  int index;
};

}  // namespace gmplab::policy
