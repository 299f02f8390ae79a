#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <gmplab/topology.hpp>

namespace gmplab::core {

// Each name is a key of the record. docs/reference/counters.md says what they count. A counter that
// is split by distance is followed by its parts, in the order of `Distance`.
// clang-format off
#define GMPLAB_COUNTERS(X) \
  X(spawns) X(submits) X(exits) X(yields) X(parks) X(preemptions) X(halts) \
  X(dispatches) X(migrations) X(migrations_remote) \
  X(found_next) X(found_local) X(found_shared) X(found_overdue) X(found_other_shared) \
  X(found_stolen) X(found_assigned) X(found_poll) X(found_blocking_poll) \
  X(found_mark_worker) X(found_idle_mark) X(finalizer_wakes) \
  X(relooks_global) X(relooks_queues) X(relooks_mark) X(overflows) X(inbox_pushes) \
  X(steal_attempts) \
  X(steal_attempts_core) X(steal_attempts_cache) X(steal_attempts_node) X(steal_attempts_remote) \
  X(steals) X(steals_core) X(steals_cache) X(steals_node) X(steals_remote) \
  X(steals_next_slot) X(stolen_gs) X(hold_backs) \
  X(spins) X(spin_ns) X(wakes) X(wakes_useless) X(wakes_declined) X(m_parks) \
  X(lock_waits) X(lock_wait_ns) X(lock_sleeps) X(program_lock_waits) X(program_lock_wait_ns) \
  X(blocking_calls) X(handoffs) X(retakes) X(returns_own_p) X(returns_idle_p) X(returns_queued) \
  X(thread_waits) X(thread_failures) X(rebinds) \
  X(timers_armed) X(timers_fired) X(sysmon_rounds) \
  X(polls) X(blocking_polls) X(sysmon_polls) X(world_stops) \
  X(forced_stops) X(forced_handoffs) X(late_holds) X(lifted_holds) X(thread_switches) X(solos) \
  X(stop_requests) X(p_parks) X(p_grants) X(moved_gs) X(dispatcher_cpu_ns) \
  X(hook_queue_place) X(hook_queue_overdue) X(hook_queue_sources) X(hook_queue_batch) \
  X(hook_queue_runs_polled) X(hook_queue_overflow_queue) X(hook_queue_hold_back) \
  X(hook_steal_victim) X(hook_steal_amount) X(hook_steal_hold_back) X(hook_steal_next_slot_wait) \
  X(hook_steal_nap) X(hook_steal_on_steal) \
  X(hook_spin_may_spin) X(hook_spin_keep_spinning) X(hook_spin_wake) \
  X(hook_spin_wakes_successor) X(hook_spin_choose_idle_p) \
  X(hook_handoff_releases_on_entry) X(hook_handoff_retakes) X(hook_handoff_on_return) \
  X(hook_preempt_slice) X(hook_preempt_expired) \
  X(hook_on_run) X(hook_on_stop) X(hook_on_exit) X(hook_on_out_of_work) X(hook_on_tick)
// clang-format on

#define GMPLAB_ENUMERATOR(name) name,
enum class Counter : std::uint8_t { GMPLAB_COUNTERS(GMPLAB_ENUMERATOR) };
#undef GMPLAB_ENUMERATOR

#define GMPLAB_NAME(name) #name,
inline constexpr std::array counter_names = {GMPLAB_COUNTERS(GMPLAB_NAME)};
#undef GMPLAB_NAME

/// One thread's counts. They are plain memory, and are summed after the run.
class Counters {
 public:
  void add(Counter counter, std::uint64_t amount = 1) {
    values_[static_cast<std::size_t>(counter)] += amount;
  }
  /// Counts one in `total` and one in its part for this distance.
  void add(Counter total, Distance distance) {
    add(total);
    ++values_[static_cast<std::size_t>(total) + 1 + static_cast<std::size_t>(distance)];
  }

  std::uint64_t operator[](std::size_t index) const { return values_[index]; }

 private:
  std::array<std::uint64_t, counter_names.size()> values_{};
};

}  // namespace gmplab::core
