#pragma once

#include <cstdint>
#include <gmplab/platform/thread.hpp>
#include <gmplab/solo_atomic.hpp>
#include <utility>

namespace gmplab::core {
struct ExtraM;
}

namespace gmplab::detail {

/// Guards a few instructions of the runtime. It blocks the thread, so it is never held while a G
/// runs. As in Go, only one waiter at a time spins, which keeps the lock's cache line quiet. It
/// spins briefly, offers its CPU once, and then sleeps in the kernel like the other waiters.
class Lock {
 public:
  enum class Guards : std::uint8_t {
    /// Queues of Gs, and the idle lists. Every waiter spins, as on Go's `sched.lock`, because each
    /// of them has work to get on with.
    scheduler,
    /// The rest of the runtime: timers, stacks, free lists and the collector.
    runtime,
    /// A channel, a `Mutex` or the like. Waits for these have counters of their own.
    program,
  };

  constexpr Lock() = default;
  constexpr explicit Lock(Guards guards) : guards_(guards) {}

  [[gnu::always_inline]] void lock() {
    if (!try_lock()) [[unlikely]] {
      wait();
    }
  }
  bool try_lock() { return state_.try_set<held>(); }
  [[gnu::always_inline]] void unlock() {
    std::uint32_t state = held;
    if (!state_.compare_exchange_strong(state, 0, std::memory_order_release)) [[unlikely]] {
      pass_on(state);
    }
  }

 private:
  // The bits of `state_`.
  static constexpr std::uint32_t held = 1;
  static constexpr std::uint32_t has_sleepers = 2;
  static constexpr std::uint32_t has_spinner = 4;

  void wait();
  std::uint64_t spin_or_sleep(int spins, int pauses);
  void wait_from_outside(core::ExtraM& m);
  void spin();
  void pass_on(std::uint32_t state) noexcept;

  SoloAtomic<std::uint32_t> state_{0};
  Guards guards_ = Guards::runtime;
  /// Counts the unlocks that found waiters. Only the holder uses it.
  std::uint8_t passes_ = 0;
};

/// A std::unique_lock that the compiler can keep in a register.
class HeldLock {
 public:
  [[gnu::always_inline]] explicit HeldLock(Lock& lock) : lock_(&lock) { lock.lock(); }
  HeldLock(const HeldLock&) = delete;
  HeldLock& operator=(const HeldLock&) = delete;
  [[gnu::always_inline]] ~HeldLock() {
    if (lock_ != nullptr) lock_->unlock();
  }

  [[gnu::always_inline]] void unlock() { release().unlock(); }
  /// Leaves the unlocking to the caller.
  Lock& release() { return *std::exchange(lock_, nullptr); }

 private:
  Lock* lock_;
};

}  // namespace gmplab::detail
