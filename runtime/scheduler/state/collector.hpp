#pragma once

#include <gmplab/run.hpp>

namespace gmplab::core {

struct G;
struct P;

/// The garbage collector, as the scheduler sees it. A run has none until its first managed object.
/// Every G that it returns is parked, and is the caller's to run or to queue.
/// None of these calls may block or park.
class Collector {
 public:
  virtual ~Collector() = default;

  // For the P's holder as it searches, on any stack, with no lock held.

  /// A dedicated or fractional mark worker that this P owes time to, or null.
  virtual G* due_worker(P& p) = 0;
  /// A mark worker for a P that has nothing else to do, or null.
  virtual G* idle_worker(P& p) = 0;
  /// The finalizer G if it is parked and has work, or null.
  virtual G* sleeping_finalizer() = 0;

  // For any thread, with no lock held.

  /// Whether `idle_worker` would give one. Whoever makes this true must then call `wake_spinner`,
  /// after a fence, as for any other work.
  virtual bool wants_idle_worker() const = 0;
  /// Whether marking is on and has work, so that a P should not go idle in a handoff.
  virtual bool has_mark_work() const = 0;

  // For sysmon.

  /// When a cycle will have to be forced; `never` if none will.
  virtual Time forced_cycle_at() const = 0;
  /// Once that time has come: the G that starts the cycle, or null. It moves that time on.
  virtual G* force_cycle() = 0;

  /// After the run: adds counters and distributions.
  virtual void report(Stats& stats) const = 0;
};

}  // namespace gmplab::core
