#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <gmplab/platform/cost.hpp>
#include <gmplab/platform/prefetch.hpp>
#include <span>
#include <utility>
#include <vector>

#include "context/context.hpp"
#include "platform/linux/mapping.hpp"
#include "platform/sim/kernel/store_buffer.hpp"
#include "platform/sim/memory/memory.hpp"
#include "platform/sim/model/tick.hpp"

namespace gmplab::sim {

/// A thread of the simulated machine. Its state says what its event in the agenda means. The fields
/// that every platform call reads come first, so that they share the host's cache lines.
struct alignas(platform::cache_line) Fiber : Accessor {
  enum class State : std::uint8_t {
    running,  ///< It has a CPU. The event resumes its code.
    queued,   ///< It waits for a CPU or for quota, or is held. The first in a CPU's queue has an
              ///< event that ends the slice.
    blocked,  ///< It is in the kernel. The event, if any, makes it runnable.
    ended,
    timer,  ///< It is no thread, and its event is the kernel's own.
  };

  /// Bytes of host memory; only touched pages are backed. It is not a power of two, or the tops of
  /// all stacks would compete for one set of the host's TLB.
  static constexpr std::size_t stack_size = std::size_t{257} << 12U;

  std::size_t number = 0;
  State state = State::blocked;
  /// It has used a `thread_local` since its last platform call. All threads share the host's one
  /// copy of that, so it must not be suspended in plain code.
  bool relies_on_thread_locals = false;
  /// The word of its last atomic update, unless that was a compare-and-swap, and when it ended.
  const void* last_updated = nullptr;
  Tick last_update_at = 0;
  StoreBuffer buffer;
  /// How many times as long its code takes now as on a fastest core that is not shared.
  double pace = 1;
  Tick next_interrupt = no_tick;

  /// It does nothing until a deadline passes or another thread acts. See `Program::at_rest`.
  bool resting = false;
  /// `clock` is a deadline, which does not move while the thread is off its CPU.
  bool spinning = false;
  /// The line that it busy-waits on; null once that has been written.
  Line* watched = nullptr;
  /// The next thread in its list of `Watchers`.
  Fiber* next_watcher = nullptr;
  /// The word that it waits on in the kernel; null once it has been woken.
  const void* futex = nullptr;
  Fiber* joiner = nullptr;
  core::Context context;

  /// It is in `Simulation::compute`, and had `work_left` to do at `work_counted_at`.
  bool is_computing = false;
  double work_left = 0;
  Tick work_counted_at = 0;

  // Only `Kernel` and the system calls use these.
  std::vector<int> allowed;  ///< CPU indices, in rising order.
  bool is_new = true;
  /// It is queued, but for quota and not for a CPU.
  bool is_throttled = false;
  Tick throttled_at = 0;
  /// It is queued, but until its `futex` is woken and not for a CPU.
  bool is_held = false;
  bool rested_before_hold = false;
  /// See `platform::take_throttled_time`.
  Tick unreported_throttling = 0;
  std::int64_t resident = 0;  ///< The bytes that it adds to the process.
  Tick timer_slack = 0;
  Tick since = 0;       ///< When it last got or lost a CPU.
  Tick cpu_time = 0;    ///< Up to `since`.
  Tick slice_left = 0;  ///< At `since`.
  Tick woke_with = 0;   ///< Its CPU time when it last woke.
  Tick last_burst = 0;  ///< The CPU time that it used between its last two sleeps.

  std::function<void()> body;
  bool body_is_metered = true;
  platform::Mapping stack{stack_size};

  /// Each stack ends at another offset in its page, to spread the tops over the host's cache sets.
  std::span<std::byte> usable_stack() const {
    return stack.bytes().first(stack_size - number * 7 % 64 * platform::cache_line);
  }

  /// Has the host fetch what the thread needs first when it goes on.
  void prefetch() const {
    platform::prefetch_on_host(this, 3 * platform::cache_line);
    platform::prefetch_on_host(context.stack_pointer(), 5 * platform::cache_line);
  }

  void await_stores() { clock = std::max(clock, stores_done); }
  /// Brings `work_left` up to date. It has had a CPU and the same pace since the last time.
  void count_work(Tick now) {
    if (!is_computing || now <= work_counted_at) return;
    work_left -= static_cast<double>(now - std::exchange(work_counted_at, now)) / pace;
  }
  bool may_use(int index) const {
    return std::binary_search(allowed.begin(), allowed.end(), index);
  }
  Tick cpu_time_at(Tick now) const {
    return cpu_time + (state == State::running ? now - since : 0);
  }
};

}  // namespace gmplab::sim
