#pragma once

#include <array>
#include <gmplab/policy/containers.hpp>
#include <gmplab/policy/place.hpp>
#include <gmplab/policy/registry.hpp>
#include <gmplab/policy/ring.hpp>
#include <memory>
#include <span>

namespace gmplab::policy {

inline constexpr std::array usual_sources = {Place::next(), Place::local(), Place::shared()};

/// Which shared queues exist, and what else the lock of queue 0 guards.
struct Layout {
  int shared_queues = 1;
  /// The lists of idle Ps and Ms. Every P must then reach queue 0.
  bool lock_covers_idle_lists = true;
  /// The list of free Gs. Ps then keep no stock of their own.
  bool lock_covers_free_list = false;
  /// Whether the M that takes over a P in a handoff is given the first G of queue 0 at once.
  bool assigns_on_handoff = false;
  /// Whether the G that makes a local queue overflow stays there. If not, it goes with the others.
  bool keeps_new_on_overflow = false;
};

/// Decides where a runnable G goes, and where a P looks for one.
class QueuePolicy : public Policy {
 public:
  static constexpr Kind kind = Kind::queue;

  // Asked before the run.

  virtual Layout layout() const { return {}; }
  /// Some P must reach every queue.
  virtual Reach reach(int /*p*/, int /*queue*/) const { return Reach::prompt; }
  virtual std::unique_ptr<LocalQueue> make_local(int /*p*/) { return std::make_unique<Ring>(256); }
  virtual std::unique_ptr<SharedQueue> make_shared(int /*queue*/) {
    return std::make_unique<Fifo>();
  }

  // Asked during the run.

  /// For a caller without a P, `next` and `local` mean its `overflow_queue`.
  virtual Place place(const View& view, G& g, Reason reason) = 0;
  /// Whether the P that has polled the network runs the first ready G itself, without placing it.
  virtual bool runs_polled(const View& /*view*/, const G& /*g*/) { return true; }
  /// The shared queue that takes the older half of a full local queue.
  virtual int overflow_queue(const View& /*view*/) { return 0; }

  /// A shared queue to take one G from before any source, or `none`. `tick` counts the time
  /// slices that this P has begun; a G from the next slot does not begin one.
  virtual int overdue(const View& /*view*/, std::uint64_t /*tick*/) { return none; }
  /// Where the P looks, in order, before it steals: `next`, `local` and `shared` places. Shared
  /// queues that it reaches but that are left out are tried while it steals.
  virtual std::span<const Place> sources(const View& /*view*/) { return usual_sources; }
  /// How many of a shared queue's Gs to take. The first runs, and the others join the local queue.
  virtual int batch(const View& /*view*/, int /*queued*/) { return 1; }
  /// How long a P that sees Gs in a shared queue outside its sources leaves them to others.
  virtual Duration hold_back(const View& /*view*/, int /*queue*/) { return Duration(0); }

 protected:
  /// Whether the G has not run yet, and was sent to a P other than the caller's.
  static bool wants_another_p(const View& view, const G& g) {
    return g.wanted_p != none && g.last_p == none && g.wanted_p != view.p();
  }
};

/// For a policy whose `overdue` counts time slices, as Go's does.
inline Parameter global_interval_parameter() {
  return Parameter::integer("global_interval", 61, 1, 1'000'000'000, "time slices",
                            "how often a P serves the shared queue before its own");
}

}  // namespace gmplab::policy
