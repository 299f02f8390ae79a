#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <gmplab/platform/cost.hpp>
#include <gmplab/settings.hpp>
#include <gmplab/topology.hpp>
#include <vector>

#include "platform/sim/model/tick.hpp"

namespace gmplab::sim {

/// The "machine." settings in the form that the simulation reads. `parameters` explains each.
struct Model {
  /// Every setting, with the default that holds unless a machine gives its own.
  static std::vector<Parameter> parameters();

  explicit Model(const Settings& settings);

  /// The time for a line to arrive; the access itself then takes `cpu.hit` or `cpu.update`.
  Tick latency(Distance distance) const { return latencies[static_cast<std::size_t>(distance)]; }
  Tick price(platform::Cost cost) const { return prices[static_cast<std::size_t>(cost)]; }
  /// `work` plus the time of interrupts. Other costs are measured means, which include them.
  Tick interrupted(Tick work) const {
    return after(work, static_cast<Tick>(kernel.interrupts * static_cast<double>(work)));
  }
  /// The time of a computation that `charge` declares.
  Tick computed(Tick declared) const {
    constexpr double longest = static_cast<double>(no_tick) / 2;
    const double time = std::min(cpu.slowdown * static_cast<double>(declared), longest);
    return interrupted(std::max<Tick>(static_cast<Tick>(time), 1));
  }

  std::array<Tick, distance_count> latencies{};
  std::array<Tick, distance_count> jitters{};
  std::array<Tick, platform::cost_count> prices{};

  /// How far ahead of the others a thread may run: just under the least time that one of them
  /// needs to take a line from it. That depends on whether its SMT sibling is busy.
  struct {
    Tick own_core, shared_core;
  } lead{};

  struct {
    Tick hit, update, fence, pause, clock;
    double slowdown;
  } cpu{};

  struct {
    Tick local, remote;
    int overlap, cache_overlap;
    std::size_t private_cache, shared_cache;
    Tick cold_stack;
    int stack_reach;
  } memory{};

  struct {
    Tick call, wake, wake_latency, context_switch, thread_start, bind, migrate;
    Tick timer, timer_slack, timer_latency, slice, idle_after, idle_exit;
    std::int64_t thread_memory;
    int fault_lines;
    double interrupts;
    bool spread_new_threads;
  } kernel{};

  struct {
    Tick latency, setup, send, receive, event;
    std::size_t buffer;
  } net{};

  struct {
    bool random_interleaving, store_buffers;
    Tick longest_delay;
  } tester{};

  struct {
    double thread_start, spurious_wake;
    Tick late_timer;
  } fault{};

  struct {
    std::uint64_t events, events_per_dispatch;
  } budget{};
};

}  // namespace gmplab::sim
