#pragma once

#include <chrono>
#include <gmplab/platform/thread.hpp>

namespace gmplab::core {

/// Waits while `flag` is 1, for a thread that clears it within a few instructions. That thread may
/// have lost its CPU, perhaps to the caller, so the caller gives up its own now and then.
[[gnu::noinline]] inline void await_other_thread(const platform::Atomic<std::uint32_t>& flag) {
  constexpr Duration patience = std::chrono::microseconds(20);
  while (!platform::spin_while(flag, 1, Clock::now() + patience)) platform::sleep(Duration(1));
}

}  // namespace gmplab::core
