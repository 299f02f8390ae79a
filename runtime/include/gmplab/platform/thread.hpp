#pragma once

#include <cstdint>
#include <functional>
#include <gmplab/platform/atomic.hpp>
#include <gmplab/time.hpp>
#include <gmplab/topology.hpp>
#include <memory>

namespace gmplab::platform {

/// What else each thread has, real or simulated, beside `thread_word`. A compiler may keep its
/// address across a switch, so use it only in functions that neither switch nor are inlined.
struct ThreadSlots {
  /// The `detail::ValueMove` that the thread is in, or null.
  const void* value_move = nullptr;
  /// For a thread that is no M: how many reasons it has to be in the company of detail/solo.hpp.
  int company_visits = 0;
};
inline constinit thread_local ThreadSlots thread_slots;

/// A thread of the machine. It has a signal stack of its own, so it can report a stack overflow.
class Thread {
 public:
  Thread();
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  /// Joins.
  ~Thread();

  /// Runs `body` on a new thread that is confined to `cpus` from its first instruction, whatever
  /// its creator's binding. False if the machine has no thread to give; the caller may try again.
  [[nodiscard]] bool start(std::function<void()> body, const CpuSet& cpus);
  /// Confines the started thread to `cpus`. Any thread may call it.
  void bind(const CpuSet& cpus);
  /// Waits for the thread to end, if it was started.
  void join();

  // These three are for a thread that has started, and does not end meanwhile.

  Duration cpu_time() const;
  /// Whether it has a CPU or waits for one, as opposed to sleeping in the kernel.
  bool is_runnable() const;
  /// Interrupts the thread, which then waits as in `futex_wait` for as long as `word` holds
  /// `value`. It goes on instead if it is inside the C library, whose locks the runtime needs too.
  /// The caller can tell by `is_runnable`, and try again.
  void hold_while(const Atomic<std::uint32_t>& word, std::uint32_t value);

 private:
  struct Handle;
  std::unique_ptr<Handle> handle_;
};

/// Confines the calling thread. A refusal is not an error: `binding` tells what holds.
void bind(const CpuSet& cpus);
/// The CPUs that the kernel says the calling thread may use.
CpuSet binding();

/// Makes every other thread of the process pass a store-load barrier, so that they need none of
/// their own to pair with the caller. False if the kernel cannot.
bool fence_other_threads();
/// Prepares the process for that, which is slow once it has several threads. False if the kernel
/// cannot.
bool allow_fencing_other_threads();

/// Sleeps while `word` holds `expected`, until woken or until `deadline`. May return early.
void futex_wait(const Atomic<std::uint32_t>& word, std::uint32_t expected, Time deadline = never);
/// Wakes one thread that waits on `word`. The word is not read, so it may be gone already.
void futex_wake(const Atomic<std::uint32_t>& word);

/// While it lives, the calling thread's timeouts have no slack.
class ExactTimers {
 public:
  ExactTimers();
  ExactTimers(const ExactTimers&) = delete;
  ExactTimers& operator=(const ExactTimers&) = delete;
  ~ExactTimers();

 private:
  Duration usual_slack_{0};
};

/// Blocks the calling thread in the kernel for at least `time`, plus the timer slack.
void sleep(Duration time);
/// Returns at `deadline` as exactly as the machine can. With `own_cpu` it may burn that CPU, and
/// without it leaves the CPU to others.
void wait_until(Time deadline, bool own_cpu);
/// Offers the CPU to another thread.
void yield_thread();
/// Executes the CPU's spin-wait hint this many times.
void pause(int times);
/// Busy-waits while `word` holds `value`, until `deadline` at most. True if the word changed.
bool spin_while(const Atomic<std::uint32_t>& word, std::uint32_t value, Time deadline = never);

/// Uses `time` of CPU; time spent off the CPU does not count. It stops early if `interrupt`
/// is or becomes non-zero, and returns the time still to be used.
Duration burn(Duration time, const Atomic<std::uint32_t>& interrupt);

Duration thread_cpu_time();
Duration process_cpu_time();
/// The process's resident memory in bytes, now and at its highest, page tables included.
std::uint64_t resident_memory();
std::uint64_t peak_resident_memory();

}  // namespace gmplab::platform
