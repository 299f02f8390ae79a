#pragma once

#include <atomic>
#include <cstdint>
#include <gmplab/platform/atomic.hpp>

// A G's side of a forced stop. runtime/scheduler/forced_stops.hpp explains both sides.

namespace gmplab::detail {

/// The part of an M that inline code uses. The thread's word points to it.
struct ThreadStatus {
  static ThreadStatus* current() { return static_cast<ThreadStatus*>(platform::thread_word()); }

  void enter_runtime() {
    is_in_runtime.store(true, std::memory_order_relaxed);
    // The barrier between these two is made by sysmon, with `fence_other_threads`.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (claim.load(std::memory_order_acquire) != 0) [[unlikely]] {
      answer_claim();
    }
  }
  void leave_runtime() { is_in_runtime.store(false, std::memory_order_release); }

  /// False only while the thread runs the program's own code. Only the thread writes it.
  platform::Atomic<bool> is_in_runtime{true};
  /// Not zero if sysmon has taken the thread's P, or is about to. `core::Claim` has the values.
  platform::Atomic<std::uint32_t> claim{0};
  /// Which of a `PerP`'s values the thread uses.
  int tally = 0;

 private:
  /// Returns once the thread has a P, which may be another than before.
  void answer_claim() noexcept;
};

/// Spans all code that a G runs with its P's state or under one of the runtime's locks. Meanwhile
/// the G has a P, and sysmon does not take it. Calls may nest, and on other threads they do
/// nothing.
class RuntimeCall {
 public:
  RuntimeCall() : RuntimeCall(ThreadStatus::current()) {}
  explicit RuntimeCall(ThreadStatus* thread)
      : is_outermost_(thread != nullptr && !thread->is_in_runtime.peek()) {
    if (is_outermost_) thread->enter_runtime();
  }
  RuntimeCall(const RuntimeCall&) = delete;
  RuntimeCall& operator=(const RuntimeCall&) = delete;
  ~RuntimeCall() {
    if (is_outermost_) ThreadStatus::current()->leave_runtime();  // The G may have changed threads.
  }

 private:
  bool is_outermost_;
};

}  // namespace gmplab::detail
