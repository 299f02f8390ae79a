#pragma once

#include <cstdint>
#include <gmplab/histogram.hpp>
#include <gmplab/policy/policy.hpp>
#include <memory>
#include <vector>

#include "scheduler/state/g_pool.hpp"
#include "scheduler/state/locked_queue.hpp"
#include "scheduler/state/p_mask.hpp"
#include "scheduler/state/running_sign.hpp"
#include "scheduler/state/time_slice.hpp"
#include "scheduler/state/timer_heap.hpp"
#include "stats/counters.hpp"
#include "stats/sampler.hpp"
#include "stats/timesheet.hpp"

namespace gmplab::core {

struct M;
struct P;
struct Scheduler;

/// What a thread needs in order to queue Gs and wake Ms: counters, a log, random numbers and spare
/// Gs that no other thread is using. A thread that holds a P acts as that P. An M without a P,
/// sysmon, the dispatcher, and the gate through which foreign threads enter each have an actor of
/// their own.
struct Actor {
  Actor(Scheduler& scheduler, P* p, Track track);

  /// Counts a call of this hook, and returns the view to pass to it.
  const policy::View& view(Counter hook) {
    counters.add(hook);
    return own_view;
  }

  Scheduler& scheduler;
  /// The P that this is, or null.
  P* const p;
  const policy::View own_view;
  Log log;
  GPool::Stock free_gs;
  /// For policies. Each sampler has a generator of its own, so that measuring changes no decision.
  Random random;
  Sampler delay_sampler;
  Sampler time_sampler;
  Random select_random;
  Counters counters;
  /// The Gs that its last poll of the network found ready.
  std::vector<G*> polled;
};

/// A set of Ps, with counts of how many of them are idle and spinning. The group of the Ps that can
/// take Gs from a queue is that queue's *audience*. Queues with the same audience share one group.
struct alignas(platform::cache_line) Group {
  Group& widest() { return wider != nullptr ? *wider : *this; }

  /// Members on the idle list. Written under the idle lock.
  platform::Atomic<int> idle{0};
  /// Members that are in service: neither retired nor asked to park. Written under the idle lock.
  platform::Atomic<int> serving{0};
  /// Members whose M is spinning, or is being woken to. Every push reads `idle`, and would miss
  /// after each change of this if the two shared a line.
  alignas(platform::cache_line) platform::Atomic<int> spinning{0};

  /// Whom to wake when no member is idle: this group and the Ps that take from the queue only as a
  /// last resort. Null if there are no such Ps.
  alignas(platform::cache_line) Group* wider = nullptr;
  PSet members;
};

/// A processor: the right to run Gs, and the state that goes with it. Whoever holds the P may use
/// its plain fields. The atomics are grouped into cache lines by who reads them.
struct alignas(platform::cache_line) P : Actor {
  enum class State : std::uint8_t {
    idle,       ///< On the idle list. Its next slot and local queue are empty.
    searching,  ///< Held by an M that has no G, or on its way to one.
    running,
    in_call,  ///< Its M is in a blocking call. Whoever swaps this state for another gets it.
    stopped,  ///< Held by the G that has stopped the world. Its queues stay as they are.
    parked,   ///< Out of service by a policy's wish. It has no Gs, but may have timers.
    retired,  ///< Beyond the run's present number of Ps. It has no Gs, but may have timers.
  };

  /// The bits of `signal`.
  static constexpr std::uint32_t preempt = 1;  ///< The running G's time slice is over.
  static constexpr std::uint32_t ping = 2;  ///< Clearing it tells the watchdog that the P is alive.
  static constexpr std::uint32_t stop = 4;  ///< The run is over.
  static constexpr std::uint32_t halt = 8;  ///< The world is being stopped.
  static constexpr std::uint32_t park = 16;  ///< A policy has taken the P out of service.
  /// A policy wants the P to choose a G afresh. Unlike `preempt`, it is for whichever G runs.
  static constexpr std::uint32_t choose_again = 32;
  /// Those that a checkpoint does not clear.
  static constexpr std::uint32_t lasting = stop | halt | park;

  P(Scheduler& scheduler, int id);

  bool is_asked_to_park() const { return (signal.load() & park) != 0; }

  /// The NUMA node of `cpu`.
  int node = 0;
  /// Whether a policy wants to hear of Gs that run and stop, or to see or time them.
  const bool has_listeners;
  /// Whether the queue policy put the last G that yielded here in the local queue.
  bool kept_last_yield = false;
  /// When its G began to run, if a policy measures that.
  Time turn_began;
  /// Which of a `PerP`'s values its holder uses.
  int tally;
  TimeSlice slice;
  Timesheet timesheet;
  StackPool::Cache stacks;
  Histogram run_delay;
  /// Room for the Gs of one steal, batch or overflow.
  std::vector<policy::G*> in_transit;
  /// The Ps that were idle or retired when its latest pass over victims began.
  PMask::Snapshot skipped_victims;
  /// The CPUs that the kernel really allowed the first M that held this P.
  CpuSet confirmed_binding;

  // These are fixed before the run, except `cpu`, which changes when the holder's thread moves.
  alignas(platform::cache_line) platform::Atomic<int> cpu{none};
  const int id;
  /// An index into `Scheduler::bindings`.
  int binding = 0;
  std::unique_ptr<policy::LocalQueue> local;
  /// The Ps to wake for work in this P's own queues; null if no other P reaches them.
  Group* audience = nullptr;
  /// Every group that this P is in, smallest first.
  std::vector<Group*> groups;
  /// The Ps that it may steal from, and the shared queues that it may take from.
  PSet victims;
  std::vector<int> shared_queues;

  /// Go's `runnext`. Only the holder fills it. The holder and thieves empty it by compare-and-swap.
  alignas(platform::cache_line) SoloAtomic<G*> next{nullptr};

  // Written by the holder and watched by sysmon, which alone writes `expired_tick`.
  alignas(platform::cache_line) platform::Atomic<State> state{State::idle};
  /// Time slices begun, and blocking calls entered.
  platform::Atomic<std::uint64_t> tick{0};
  platform::Atomic<std::uint64_t> calls{0};
  /// Requests to the holder, which looks at each checkpoint.
  platform::Atomic<std::uint32_t> signal{0};
  /// The value of `tick` in the slice that the `preempt` bit is meant for.
  platform::Atomic<std::uint64_t> expired_tick{0};
  /// The M that holds it, or held it last.
  platform::Atomic<M*> holder{nullptr};

  /// Kept only if a policy `watches_running_gs`.
  RunningSign running;

  /// Gs that other threads have sent to this P.
  LockedQueue inbox;

  /// Only the holder arms timers here, but any P may fire them and any thread stop them.
  alignas(platform::cache_line) detail::Lock timer_lock;
  /// Written under `timer_lock`.
  platform::Atomic<Time> earliest_timer{never};
  TimerHeap timers;
};

}  // namespace gmplab::core
