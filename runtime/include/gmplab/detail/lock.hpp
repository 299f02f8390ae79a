#pragma once

#include <cstdint>
#include <gmplab/platform/thread.hpp>

namespace gmplab::detail {

/// Guards a few instructions of the runtime. It blocks the thread, so it is never held while a G
/// runs: a waiter spins briefly, offers its CPU once, and then sleeps in the kernel.
class Lock {
 public:
  /// Decides which counter a wait goes to.
  enum class Guards : std::uint8_t { scheduler, program };

  constexpr Lock() = default;
  constexpr explicit Lock(Guards guards) : guards_(guards) {}

  void lock() {
    if (!try_lock()) wait();
  }
  bool try_lock() {
    std::uint32_t expected = open;
    return state_.compare_exchange_strong(expected, held, std::memory_order_acquire);
  }
  void unlock() {
    if (state_.exchange(open, std::memory_order_release) == held_with_sleepers) {
      platform::futex_wake(state_);
    }
  }

 private:
  static constexpr std::uint32_t open = 0;
  static constexpr std::uint32_t held = 1;
  static constexpr std::uint32_t held_with_sleepers = 2;

  void wait();

  platform::Atomic<std::uint32_t> state_{open};
  Guards guards_ = Guards::scheduler;
};

}  // namespace gmplab::detail
