#pragma once

#include <gmplab/policy/place.hpp>
#include <gmplab/policy/policy.hpp>

namespace gmplab::policy {

/// What a policy can do in `on_tick`. Other threads keep moving meanwhile. None of these can strand
/// a G or lose a wake-up: the core refuses what would, and wakes the Ms that are needed.
class Actions {
 public:
  virtual ~Actions() = default;

  /// Asks the G that the P is running, if any, to stop at its next checkpoint. It is then placed as
  /// `preempted`.
  virtual void stop_g(int p) = 0;

  /// Takes the P out of service, with no stop of the world. It stops its G at the next checkpoint,
  /// its Gs are placed again as `evicted`, and nothing wakes it until `grant`. False if it is
  /// parked already, or if it is the last P in service that reaches some shared queue.
  virtual bool park(int p) = 0;
  /// Puts a parked P back in service, and wakes it if Gs wait. False if it was not parked.
  virtual bool grant(int p) = 0;

  // A G that is taken is the policy's until it is put. At the end of the tick, any that is left
  // over is placed again as `evicted`.

  /// What a thief would get from the P's local queue or inbox, or null.
  virtual G* take_from_p(int p) = 0;
  /// The G that the shared queue would give next, or null.
  virtual G* take_from_shared(int queue) = 0;
  /// `place` is `Place::inbox(p)` or `Place::shared(queue)`.
  virtual void put(G& g, Place place) = 0;

  /// Moves up to `most` Gs from a P's own queues, and returns how many.
  int move(int p, Place to, int most) {
    int moved = 0;
    for (G* g = nullptr; moved < most && (g = take_from_p(p)) != nullptr; ++moved) put(*g, to);
    return moved;
  }
};

}  // namespace gmplab::policy
