#pragma once

#include <cstdint>
#include <gmplab/detail/park.hpp>
#include <gmplab/detail/race.hpp>
#include <gmplab/detail/shared.hpp>
#include <gmplab/detail/value_move.hpp>

// What channels and channel timers have in common, so that one G can wait for several of them.

namespace gmplab::detail {

/// A number that no other call returns. Those that one thread draws rise, and a simulated machine
/// is one thread, so there the order of ranks is the order of the calls.
std::uint64_t next_rank();

struct Selectable : Owned {
  Lock lock{Lock::Guards::program};
  /// A select takes its locks in this order. Addresses would differ from one run to the next.
  const std::uint64_t rank = next_rank();
};

/// Spans each use of a channel or a channel timer. A value's move must not make one: it already
/// runs under some of their locks, so it could wait for itself, or take them out of order.
struct ChannelVisit : Visit {
  [[gnu::always_inline]] ChannelVisit() {
    if (is_foreign()) ValueMove::refuse("using a channel or select");
  }
  [[gnu::always_inline]] ~ChannelVisit() = default;
};

/// A waiter that may be one of several for its G, of which only the first to be claimed counts.
struct Candidate : Waiter {
  /// Null if this is the G's only waiter, and it parked under the list's lock.
  Race* race = nullptr;
  /// What the race is claimed with.
  int entrant = 0;
};

/// The oldest candidate whose G still waits, or null. The caller holds the list's lock, and must
/// `wake` the candidate once it holds none.
inline Candidate* claim_oldest(WaitList& candidates) {
  while (auto* candidate = static_cast<Candidate*>(candidates.pop())) {
    if (candidate->race == nullptr) [[likely]] {
      return candidate;
    }
    if (candidate->race->claim(candidate->entrant)) return candidate;
  }
  return nullptr;
}

/// Claims them all. The newest comes first in `claimed`, so the oldest gets the next slot.
inline void claim_all(WaitList& candidates, WaitList& claimed) {
  while (Candidate* candidate = claim_oldest(candidates)) claimed.push_front(*candidate);
}

/// Does nothing for null.
inline void wake(Candidate* claimed) {
  if (claimed == nullptr) return;
  if (claimed->race == nullptr) [[likely]] {
    return ready(*claimed->g);
  }
  if (core::G* g = claimed->race->finish()) ready(*g);
}

inline void wake_all(WaitList& claimed) {
  while (Waiter* waiter = claimed.pop()) wake(static_cast<Candidate*>(waiter));
}

/// The way from a channel or a channel timer to the state that its copies share.
struct SharedState {
  template <class Handle>
  static const auto& of(const Handle& handle) {
    return handle.state_;
  }
};

}  // namespace gmplab::detail
