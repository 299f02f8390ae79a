#pragma once

#include <chrono>
#include <gmplab/platform/thread.hpp>

namespace gmplab::core {

/// Waits for a flag that is 1, and that another thread is about to clear. False if
/// it has not after a while. That thread may then have lost its CPU, and is offered the caller's.
[[gnu::noinline]] inline bool await_briefly(const platform::Atomic<std::uint32_t>& flag) {
  constexpr Duration patience = std::chrono::microseconds(20);
  if (flag.load() == 0 || platform::spin_while(flag, 1, Clock::now() + patience)) return true;
  platform::yield_thread();
  return false;
}

}  // namespace gmplab::core
