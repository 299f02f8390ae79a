#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <gmplab/platform/cost.hpp>
#include <gmplab/platform/prefetch.hpp>
#include <span>
#include <vector>

#include "context/context.hpp"
#include "platform/linux/mapping.hpp"
#include "platform/sim/kernel/store_buffer.hpp"
#include "platform/sim/model/tick.hpp"

namespace gmplab::sim {

/// A thread of the simulated machine. Its state says what its event in the agenda means. The fields
/// that every platform call reads come first, so that they share the host's cache lines.
struct alignas(platform::cache_line) Fiber {
  enum class State : std::uint8_t {
    running,  ///< It has a CPU. The event resumes its code.
    queued,   ///< It waits for a CPU. The first in a queue has an event that ends the slice.
    blocked,  ///< It is in the kernel. The event, if any, makes it runnable.
    ended,
  };

  /// Bytes of host memory; only touched pages are backed. It is not a power of two, or the tops of
  /// all stacks would compete for one set of the host's TLB.
  static constexpr std::size_t stack_size = std::size_t{257} << 12U;

  std::size_t number = 0;
  State state = State::blocked;
  /// The index of the CPU that it is on, is queued for, or was last on.
  int cpu = 0;
  /// The time that its code has reached, or at which it wants to go on.
  Tick clock = 0;
  /// When the cache line of its last plain store will arrive. A barrier waits for that.
  Tick stores_done = 0;
  StoreBuffer buffer;
  /// The top page of the stack of the G that it ran last, and that stack's number in `StackAges`.
  std::uintptr_t g_page = 0;
  std::uint32_t g_stack = 0;

  /// It does nothing until a deadline passes or another thread acts. See `Program::at_rest`.
  bool resting = false;
  /// `clock` is a deadline, which does not move while the thread is off its CPU.
  bool spinning = false;
  /// The word that it busy-waits on; null once its line has been written.
  const void* watched = nullptr;
  Fiber* next_watcher = nullptr;
  /// The word that it waits on in the kernel; null once it has been woken.
  const void* futex = nullptr;
  Fiber* joiner = nullptr;
  core::Context context;

  // Only `Kernel` and the system calls use these.
  std::vector<int> allowed;  ///< CPU indices, in rising order.
  bool is_new = true;
  Tick timer_slack = 0;
  Tick since = 0;       ///< When it last got or lost a CPU.
  Tick cpu_time = 0;    ///< Up to `since`.
  Tick slice_left = 0;  ///< At `since`.
  Tick woke_with = 0;   ///< Its CPU time when it last woke.
  Tick last_burst = 0;  ///< The CPU time that it used between its last two sleeps.

  std::function<void()> body;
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
  bool may_use(int index) const {
    return std::binary_search(allowed.begin(), allowed.end(), index);
  }
  Tick cpu_time_at(Tick now) const {
    return cpu_time + (state == State::running ? now - since : 0);
  }
};

}  // namespace gmplab::sim
