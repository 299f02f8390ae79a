#pragma once

// The scheduler. Read this, and then search.cpp.
//
// It has to keep every P busy while there is work, and every M asleep while there is none, without
// any state that all threads write at every step. One shared queue does the first two and fails the
// third. Waking a thread for each new G wastes most wake-ups, since the waker is often about to
// run out of work itself. So an M that runs out of work first *spins*, searching the queues of
// other Ps, and new work wakes an M only if none is spinning. When the last spinner finds work, it
// wakes another M to spin in its place, so threads wake in a chain for as long as work is left.
//
// The danger is work that appears just as the last spinner gives up. The two sides mirror each
// other, so at least one of them sees the other's first step:
//
//     A thread with new work (wake.cpp):    An M that gives up (idle.cpp):
//       1. puts the G in a queue              1. counts its P as idle and itself as not spinning
//       2. passes a store-load barrier        2. passes a store-load barrier
//       3. looks for idle Ps and spinners     3. looks at every queue again
//
// Policies decide which Ps *reach* a queue, that is, may take Gs from it. Those Ps are the queue's
// *audience*. A spinner outside the audience is no help to the queue, so idle Ps and spinners are
// counted for each audience, in a `Group`. Under Go's policies there is one group, of all Ps.
//
// Whatever the policies say, two invariants hold, except while the world is stopped or a P waits
// for a thread:
//
//   1. No G is stranded. A queued G has a P that reaches it and is not idle.
//   2. No wake-up is lost. If an idle P could take a queued G, then a P that reaches it is
//      spinning, or a policy declined the wake-up.
//
// Policies can also act. In a tick they may move Gs, park Ps and stop Gs (tick_actions.cpp), each
// of which ends in the steps on the left above. A G that ignores a request to stop loses its P by
// force (forced_stops.hpp).
//
// Locks are taken in this order: the service lock, the gate, a shared queue or inbox, the idle
// lock. None of them is held together with a timer heap's lock or a channel's. A select locks its
// channels in order of their creation. A race's lock comes after all others.
//
// state/ has the data: G, M, P and the parts of `Scheduler`. This folder has what threads do with
// it, and api/ has the calls that programs make. The calls that every G makes are `flatten`ed: all
// that they call is inlined, across the files that runtime/CMakeLists.txt compiles together. The
// rare steps in those files are marked `noinline`, to keep them out of the common path.

#include <memory>
#include <vector>

#include "context/floating_point_modes.hpp"
#include "policy/mix.hpp"
#include "scheduler/state/collector.hpp"
#include "scheduler/state/core_settings.hpp"
#include "scheduler/state/first_error.hpp"
#include "scheduler/state/idle_lists.hpp"
#include "scheduler/state/made_on_first_use.hpp"
#include "scheduler/state/network.hpp"
#include "scheduler/state/outside_threads.hpp"
#include "scheduler/state/poller_turns.hpp"
#include "scheduler/state/resolved_config.hpp"
#include "scheduler/state/sysmon_mailbox.hpp"
#include "scheduler/state/thread_pool.hpp"
#include "scheduler/state/ties.hpp"
#include "scheduler/state/watcher.hpp"
#include "scheduler/state/world_stop.hpp"

namespace gmplab::core {

/// Where the dispatcher runs: on no CPU if the run has none, and perhaps in the place of a P.
struct DispatcherSeat {
  int cpu = none;
  int p = none;
};

/// The parts that one run's threads share. Each part keeps its own state private.
struct alignas(platform::cache_line) Scheduler {
  /// Throws BadInput if the policies cannot work together.
  explicit Scheduler(const ResolvedConfig& config);

  /// The number of Ps. It changes only while the world is stopped, so never for a P's holder.
  int procs() const { return procs_.peek(); }
  void set_procs(int count) {
    procs_.store(count);
    peak_procs_ = std::max(peak_procs_, count);
  }
  int peak_procs() const { return peak_procs_; }

  /// The group of all Ps.
  Group& everyone() const { return *groups.front(); }
  /// Whether every P is idle or parked. Without the idle lock, the answer may be out of date.
  bool every_p_rests() const { return everyone().idle.load() + idle.parked() == procs(); }
  /// Calls `visit` with each actor that is not a P.
  template <class Visit>
  void for_each_other_actor(const AtRest& proof, Visit visit) const {
    for (const Actor* actor : {&sysmon_actor, &dispatcher_actor, &gate_actor}) visit(*actor);
    for (const auto& m : threads.ms(proof)) visit(m->self);
    for (const auto& m : outside_threads.ms(proof)) visit(m->self);
  }
  bool run_is_over() const { return sysmon.run_is_over(); }
  /// Node 0 for a CPU that is not part of the run.
  int node_of_cpu(int id) const {
    const Cpu* cpu = topology.find(id);
    return cpu != nullptr ? cpu->node : 0;
  }

  /// It comes first because the queues refer to it.
  SysmonMailbox sysmon;

  // These are fixed before the first M starts.
  const ResolvedConfig& config;
  /// The length of `ps`. The Ps from `procs()` on are retired.
  const int most_procs;
  const Topology& topology;
  const CoreSettings settings;
  /// Solos and forced stops need this of the kernel.
  const bool can_fence_other_threads = platform::allow_fencing_other_threads();
  /// Every G starts with those of the thread that began the run.
  const FloatingPointModes first_modes;
  const Mix policies;
  const policy::Layout layout;
  const int steal_passes;
  const bool next_slot_is_stealable;
  const bool steal_sorts_by_hold_back;
  DispatcherSeat dispatcher_seat;
  const std::vector<std::unique_ptr<LockedQueue>> shared;
  std::vector<std::unique_ptr<P>> ps;
  std::vector<std::unique_ptr<Group>> groups;
  /// The distinct sets of CPUs that the Ps are bound to.
  std::vector<CpuSet> bindings;

  // The methods of these that need `idle_lock` take a `HeldIdleLock`.
  IdleLock idle_lock;
  IdleLists idle;
  Watcher watcher;
  ThreadPool threads;
  WorldStop world_stop;
  Sleeper dispatcher;

  // These have locks of their own, or need none.
  Observer observer;
  GPool gs;
  StackPool stacks;
  Actor sysmon_actor;
  Actor dispatcher_actor;
  Actor gate_actor;
  Ties ties;
  /// Held through each tick, and while the number of Ps changes. Only its holder parks or grants.
  alignas(platform::cache_line) detail::Lock service_lock;
  OutsideThreads outside_threads;
  FirstError error;
  PollerTurns poller_turns;
  /// The Ps that may have timers. A P's holder sets its bit, and clears it as the P goes idle.
  PMask ps_with_timers;
  /// Under `verify`: a policy has declined a wake-up, so invariant 2 no longer applies.
  alignas(platform::cache_line) platform::Atomic<bool> wake_declined{false};

  // These share a cache line that is read at every search and hardly ever written.
  alignas(platform::cache_line) MadeOnFirstUse<Network> network;
  MadeOnFirstUse<Collector> collector;

 private:
  platform::Atomic<int> procs_;
  int peak_procs_;
};

}  // namespace gmplab::core
