#pragma once

// The collector.
//
// It marks while Gs go on changing the heap, so a G could hide an object: store the only pointer to
// it where the markers have been, and erase it where they have yet to look. Call an object white if
// it is not marked, grey if it is marked but not traced, and black if it is both; call a root black
// once it has been scanned. Marking keeps one invariant:
//
//     Nothing black points to anything white.
//
// Tracing keeps it by definition. A G can make a new pointer in only two ways, by storing into a
// `Ptr` and by making a `Root` from anything but another `Root`, and both shade the target first.
// New objects are black, and their constructors store through the same barrier. Erasing a pointer
// breaks nothing, and copies of a `Root` share one slot, so any thread may copy or drop a `Root`.
//
// That leaves the raw pointers on stacks, which C++ gives no way to find. But the world stops only
// at checkpoints, and there a G may rely on no raw pointer whose object the roots do not reach. So
// if a stop finds every root scanned and nothing grey, the invariant makes all that is reachable
// black, and no G can come by a white object again. Go needs a deletion barrier too, to avoid
// scanning stacks a second time; here there are none to scan.
//
// Marking ends, since objects only get darker and only those from before the cycle are white.
// Garbage that was shaded or made during a cycle is white in the next, and goes then.
//
// A cycle is run by whichever Gs come to its steps:
//
//   1. One that passes the trigger finishes the last sweep, and stops the world to begin marking.
//   2. Workers mark, and so do Gs that allocate faster than those can follow.
//   3. The last to run out of work stops the world. If the barrier has meanwhile found more than a
//      batch can finish, it is back to 2.
//   4. The same G, with the world running, rescues the objects that have finalizers.
//   5. The background G sweeps, and so do Gs that need a span.
//
// What changes only while the world is stopped is plain data, which a P's holder may read.

#include <gmplab/gc.hpp>
#include <mutex>
#include <vector>

#include "gc/finalizers.hpp"
#include "gc/heap.hpp"
#include "gc/pacer.hpp"
#include "gc/workers.hpp"
#include "scheduler/state/collector.hpp"

namespace gmplab::gc {

/// One P's part of the collector. A G must ask for it again after every checkpoint.
struct alignas(platform::cache_line) Local {
  Heap::Cache spans;
  RootTable::Cache roots;
  Scan scan;
  /// The innermost constructor that is running.
  const detail::Construction* construction = nullptr;
  /// Bytes that the pacer has yet to hear of.
  std::int64_t unreported = 0;
  /// The next G to allocate here has to ask the pacer first.
  bool must_ask = false;

  std::uint64_t objects_made = 0;
  std::uint64_t assists = 0;
  std::uint64_t assist_waits = 0;
  Duration assist_time{0};
};

class Collector final : public core::Collector {
 public:
  /// The run's collector, which the first call makes.
  static Collector& of(core::P& p);
  explicit Collector(core::Scheduler& s);

  // For a running G. These pass no checkpoint.

  Local& local(const core::P& p) { return locals_[p.id]; }
  Span& span_for(Local& local, const detail::ManagedType& type);
  /// Turns a cell into an object.
  void adopt(Local& local, const Span& span, const void* object);
  void shade(core::P& p, const void* object);
  RootSlot& add_root(core::P& p, const void* object);
  Finalizers& finalizers() { return finalizers_; }
  Status status() const;

  // For a running G. These may park it.

  void pay_for_allocation();
  void collect();

  core::G* due_worker(core::P& p) override { return workers_.due(p); }
  core::G* idle_worker(core::P& p) override { return workers_.idle(p); }
  core::G* sleeping_finalizer() override { return finalizers_.take_g(); }
  bool wants_idle_worker() const override { return workers_.wants_idle(); }
  bool has_mark_work() const override { return marker_.has_work(); }
  Time forced_cycle_at() const override { return forced_at_.load(); }
  core::G* force_cycle() override;
  void report(Stats& stats) const override;

 private:
  /// The G that enters `starting` or `ending` is the one that leaves it. `off` includes the sweep.
  enum class Phase : std::uint8_t { off, starting, marking, ending };
  enum class Cause : std::uint8_t { program, period };
  using Held = std::unique_lock<detail::Lock>;

  // cycle.cpp
  void start_cycle(Held& held, Cause cause);
  void finish_marking();
  bool try_to_end_marking();
  void take_stock();
  void enter(Phase phase);
  void sweep_all();
  [[noreturn]] void serve_background();
  core::G* take_background(core::Actor& actor);
  bool needs_pacemaker() const;

  // assist.cpp
  Marker::Left mark_batch();
  bool outruns_marking() const { return pacer_.outruns(marker_.marked_bytes()); }
  void assist();
  bool start_or_await_cycle();

  static core::P& own_p() { return *core::current_m()->p; }
  static void wait_in(detail::WaitList& list, Held& held);

  core::Scheduler& s_;
  const Tuning tuning_;
  std::vector<Local> locals_;
  RootTable roots_;
  Heap heap_{tuning_};
  Marker marker_{tuning_, roots_};
  Pacer pacer_{tuning_};
  Finalizers finalizers_{tuning_};
  Workers workers_;

  // These change only while the world is stopped.
  std::uint64_t markings_begun_ = 0;
  std::uint64_t markings_ended_ = 0;
  std::uint64_t forced_cycles_ = 0;
  std::uint64_t restarts_ = 0;
  Time marking_began_;
  Histogram marking_times_;

  alignas(platform::cache_line) platform::Atomic<Time> forced_at_;
  /// `assists_` is not empty. Written under the lock.
  platform::Atomic<bool> assists_wait_{false};

  /// Guards all below.
  alignas(platform::cache_line) detail::Lock lock_;
  Phase phase_ = Phase::off;
  /// Gs that wait for the phase to change, and those that also wait for marking to get on.
  detail::WaitList watchers_;
  detail::WaitList assists_;
  /// The background G: whether it has been made, itself while it rests, and what it has to do.
  bool has_background_ = false;
  core::G* resting_background_ = nullptr;
  bool cycle_is_forced_ = false;
  bool sweep_is_due_ = false;
};

}  // namespace gmplab::gc
