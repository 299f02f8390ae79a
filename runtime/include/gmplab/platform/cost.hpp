#pragma once

#include <cstddef>

namespace gmplab::platform {

/// The unit in which cores share memory. Whatever holds a `platform::Atomic` is aligned to it,
/// so that which atomics share a line never depends on the allocator.
inline constexpr std::size_t cache_line = 64;

/// Work of the runtime that no atomic shows. A simulated machine has a price for each.
enum class Cost {
  spawn,        ///< Filling in a new G.
  start,        ///< Entering and, later, leaving a context on a warm stack.
  dispatch,     ///< One round of the scheduler, with its switch to a G and back.
  ready,        ///< Asking the policies about a runnable G.
  probe,        ///< Choosing and looking at one victim.
  fresh_stack,  ///< The guard and first touch of a new stack.
  fresh_page,   ///< The first touch of any other page.
  park,         ///< What a G's parking and waking add to `dispatch` and `ready`.
  channel,      ///< One try to send or to receive.
  allocate,     ///< Making a channel on the heap and, later, freeing it.
};
inline constexpr std::size_t cost_count = 10;

}  // namespace gmplab::platform
