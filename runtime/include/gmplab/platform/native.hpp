#pragma once

#include <sched.h>
#if __has_include(<sys/rseq.h>)
#include <sys/rseq.h>
#endif

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <gmplab/platform/cost.hpp>
#include <gmplab/platform/memory.hpp>
#include <gmplab/platform/prefetch.hpp>
#include <gmplab/time.hpp>

extern "C" constinit thread_local void* gmplab_thread_word;

namespace gmplab::platform {

/// The part of std::atomic that both machines have, for trivial types of up to 8 bytes.
template <class T>
class Atomic {
 public:
  using Order = std::memory_order;

  constexpr Atomic() = default;
  constexpr Atomic(T value) : value_(value) {}

  T load(Order order = Order::seq_cst) const { return value_.load(order); }
  void store(T value, Order order = Order::seq_cst) { value_.store(value, order); }
  T exchange(T value, Order order = Order::seq_cst) { return value_.exchange(value, order); }
  bool compare_exchange_strong(T& expected, T desired, Order order = Order::seq_cst) {
    return value_.compare_exchange_strong(expected, desired, order);
  }
  T fetch_add(T delta, Order order = Order::seq_cst) { return value_.fetch_add(delta, order); }
  T fetch_sub(T delta, Order order = Order::seq_cst) { return value_.fetch_sub(delta, order); }
  T fetch_or(T bits, Order order = Order::seq_cst) { return value_.fetch_or(bits, order); }
  T fetch_and(T bits, Order order = Order::seq_cst) { return value_.fetch_and(bits, order); }

  /// A relaxed load that a simulated machine treats as a plain one. It is for assertions
  /// and reports, for a value that only the caller writes, and for one that is hardly ever written
  /// and may be out of date. A protocol must be right whichever value it gives.
  T peek() const { return value_.load(Order::relaxed); }

 private:
  std::atomic<T> value_{};
};

/// The store-load barrier.
inline void fence() {
#if defined(__SANITIZE_THREAD__) || defined(GMPLAB_THREAD_SANITIZER)
  // ThreadSanitizer does not model fences, but it does model this.
  static std::atomic<int> meeting_point;
  meeting_point.fetch_add(0);
#else
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

/// The same, for a caller whose last step was an atomic update.
inline void fence_after_update() {
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(GMPLAB_THREAD_SANITIZER)
  std::atomic_signal_fence(std::memory_order_seq_cst);  // The update was one, or a soloist's.
#else
  fence();
#endif
}

/// One pointer for each thread, null at first. It is looked up afresh at every call, so it is
/// right even if the calling code has moved to another thread since the last.
#if defined(__x86_64__)
inline void* thread_word() noexcept {
  void* word = nullptr;
#if defined(__PIC__) && !defined(__PIE__)
  asm volatile("movq gmplab_thread_word@gottpoff(%%rip), %0\n\tmovq %%fs:(%0), %0" : "=r"(word));
#else
  asm volatile("movq %%fs:gmplab_thread_word@tpoff, %0" : "=r"(word));  // Only in an executable.
#endif
  return word;
}
#else
// The assembly statement keeps the optimiser from merging calls across a switch, under LTO too.
[[gnu::noinline]] inline void* thread_word() noexcept {
  asm volatile("" ::: "memory");
  return gmplab_thread_word;
}
#endif
void set_thread_word(void* word) noexcept;

/// The CPU that the calling thread is on at this moment.
inline int current_cpu() {
#if defined(__x86_64__) && defined(RSEQ_SIG)
  // The kernel keeps it in memory that the C library has registered. Every dispatch asks.
  int cpu = 0;
  asm volatile("movl %%fs:%c1(%2), %0"
               : "=r"(cpu)
               : "i"(offsetof(rseq, cpu_id)), "r"(__rseq_offset));
  if (cpu >= 0) return cpu;
#endif
  return sched_getcpu();
}

/// These bytes are about to be used.
inline void prefetch(const void* start, std::size_t bytes) { prefetch_on_host(start, bytes); }

// What follows tells a simulated machine about things that a real one simply does.

/// Whether the compiler makes the program report its blocks and accesses to the machine.
inline constexpr bool is_metered = false;

/// While it lives, the caller's plain code takes no simulated time, and leaves no trace in caches.
/// It is for code that only watches a run, and for code whose time is declared.
struct [[maybe_unused]] Unmetered {};
/// Undoes that while it lives.
struct [[maybe_unused]] Metered {};

/// The calling thread has spent this much time computing.
inline void charge(Cost /*cost*/) {}
inline void charge(Duration /*time*/) {}

/// A switch reads or writes the registers that are saved at this place on a G's stack.
inline void note_switch(const void* /*stack_pointer*/, Access /*access*/) {}
/// A G starts on the stack that the thread is on. That has `Cost::start`, and is progress.
inline void note_start_without_switch() {}
/// These whole pages have no memory behind them, so the first touch of each is a page fault.
inline void note_fresh(const void* /*start*/, std::size_t /*bytes*/) {}
/// These whole pages of a region are about to be filled, perhaps by code that is not metered.
inline void note_first_use(const void* /*start*/, std::size_t /*bytes*/) {}

/// Resident memory, page tables included, has grown or shrunk by this much.
inline void note_resident(std::ptrdiff_t /*bytes*/) {}

}  // namespace gmplab::platform
