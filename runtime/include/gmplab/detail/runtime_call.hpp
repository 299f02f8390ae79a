#pragma once

#include <atomic>
#include <cstdint>
#include <gmplab/platform/atomic.hpp>

// A G's side of a forced stop. runtime/scheduler/forced_stops.hpp explains both sides.

namespace gmplab::core {
struct G;
struct P;
}  // namespace gmplab::core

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
  /// False if a checkpoint has nothing to do. It reads only what any thread may.
  bool may_have_to_stop() const {
    return (signal->load(std::memory_order_relaxed) | claim.load(std::memory_order_relaxed)) != 0;
  }

  /// Null while the M is idle, and during a blocking call. While `claim` is set it is out of date.
  core::P* p = nullptr;
  core::G* g = nullptr;
  /// False only while the thread runs the program's own code. Only the thread writes it.
  platform::Atomic<bool> is_in_runtime{true};
  /// Not zero if sysmon has taken the thread's P, or is about to. `core::Claim` has the values.
  platform::Atomic<std::uint32_t> claim{0};
  /// The requests to the P that the thread holds, or held last. Before that, any word will do.
  const platform::Atomic<std::uint32_t>* signal = &claim;
  /// Which of a `PerP`'s values the thread uses. It is usually the number of its P.
  int tally = 0;
  /// Counts down to its next try for a solo, and is 0 while it is not in the company. See solo.hpp.
  int updates_before_solo = 0;

 private:
  /// Returns once the thread has a P, which may be another than before.
  [[gnu::cold]] void answer_claim() noexcept;
};

[[noreturn, gnu::cold]] void refuse_caller(const char* call);
/// The calling G's thread. Throws std::logic_error, naming `call`, outside a G and during its
/// blocking calls.
inline ThreadStatus& running_thread(const char* call) {
  ThreadStatus* const thread = ThreadStatus::current();
  if (thread == nullptr || thread->g == nullptr || thread->p == nullptr) refuse_caller(call);
  return *thread;
}

/// Spans all code that a G runs with its P's state or under one of the runtime's locks. Meanwhile
/// the G has a P, and sysmon does not take it. Calls may nest, and on other threads they do
/// nothing.
class RuntimeCall {
 public:
  RuntimeCall() : RuntimeCall(ThreadStatus::current()) {}
  [[gnu::always_inline]] explicit RuntimeCall(ThreadStatus* thread)
      : is_outermost_(thread != nullptr && !thread->is_in_runtime.peek()) {
    if (is_outermost_) [[likely]] {
      thread->enter_runtime();
    }
  }
  RuntimeCall(const RuntimeCall&) = delete;
  RuntimeCall& operator=(const RuntimeCall&) = delete;
  [[gnu::always_inline]] ~RuntimeCall() {
    if (is_outermost_) [[likely]] {
      ThreadStatus::current()->leave_runtime();  // The G may have changed threads.
    }
  }

 private:
  bool is_outermost_;
};

}  // namespace gmplab::detail
