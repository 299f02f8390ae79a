#pragma once

#include <cstddef>
#include <cstdint>
#include <gmplab/detail/closure.hpp>
#include <gmplab/time.hpp>
#include <memory>
#include <type_traits>
#include <utility>

namespace gmplab {

/// For a P or a node: no particular one.
inline constexpr int none = -1;

/// The limits of `GoOptions::group` and `GoOptions::weight`.
inline constexpr int max_groups = 1024;
inline constexpr int max_weight = 10'000;

/// The queue policy decides what to make of all but `stack_size`.
struct GoOptions {
  /// The P that the G should start on.
  int p = none;
  /// The G's home NUMA node. Otherwise its home is the node where it first runs.
  int node = none;
  /// Higher is more urgent.
  int priority = 0;
  AnyTime deadline = never;
  /// In bytes; 0 for the run's `stack.size`.
  std::size_t stack_size = 0;
  /// The tenant or class of work that the G belongs to, from 0. Otherwise it is the spawner's, or
  /// 0.
  int group = none;
  /// Its group's share of the CPU against that of others, from 1. Otherwise the spawner's, or 1.
  int weight = none;
};

/// Where a G was spawned, for reports.
struct Site {
  static constexpr Site here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
  }

  const char* file;
  int line;
};

namespace detail {
void spawn(ClosureSource function, const GoOptions* options, Site site);
bool submit(ClosureSource function, const GoOptions& options, Site site);
bool accepts_submissions();
}  // namespace detail

/// Starts `function` as a new G. Only a G may call it.
template <class Function>
void go(Function&& function, Site site = Site::here()) {
  detail::spawn(detail::ClosureSource::of(std::forward<Function>(function)), nullptr, site);
}
template <class Function>
void go(const GoOptions& options, Function&& function, Site site = Site::here()) {
  detail::spawn(detail::ClosureSource::of(std::forward<Function>(function)), &options, site);
}

/// Starts `function` as a new G from any thread. False if no run is in progress.
template <class Function>
bool submit(const GoOptions& options, Function&& function, Site site = Site::here()) {
  using Stored = std::decay_t<Function>;
  if constexpr (std::is_trivially_constructible_v<Stored, Function>) {
    return detail::submit(detail::ClosureSource::of(std::forward<Function>(function)), options,
                          site);
  } else {
    // The runtime takes the function under a lock, where the program's own constructors must not
    // run. So they run here. If the run ends meanwhile, the function is dropped as a queued G's is.
    if (!detail::accepts_submissions()) return false;
    auto boxed = [box = std::make_unique<Stored>(std::forward<Function>(function))] { (*box)(); };
    detail::submit(detail::ClosureSource::of(std::move(boxed)), options, site);
    return true;
  }
}
template <class Function>
bool submit(Function&& function, Site site = Site::here()) {
  return submit(GoOptions{}, std::forward<Function>(function), site);
}

// Only a G may call these.

/// Lets other Gs run.
void yield();
/// Stops here if the scheduler has asked this G to. So does every other call of the runtime.
void checkpoint();
/// Parks the G, and leaves its M and P to others.
void sleep_for(AnyDuration time);
void sleep_until(AnyTime deadline);

/// Ties the G to its thread until as many calls of `unlock_os_thread`, or until it ends. It runs on
/// no other thread meanwhile, and no other G runs on this one. Throws std::runtime_error if that
/// would leave fewer threads than Ps under `handoff.max_threads`.
void lock_os_thread();
/// Does nothing for a G that is not locked.
void unlock_os_thread();

std::uint64_t current_g_id();
/// The P that runs the caller. That can change at any moment, so keep tallies in a `PerP`.
int current_p();
/// The NUMA node of the CPU that the caller is on.
int current_node();
/// Changes the number of Ps, to at most `most_procs()`, with the world stopped. Throws BadInput.
void set_procs(int count);

// Any thread may call these during a run.

int procs();
int most_procs();
/// The number of NUMA nodes that have CPUs.
int nodes();
/// The Gs that wait in a P's own queues, and the one that it runs.
int backlog(int p);

}  // namespace gmplab
