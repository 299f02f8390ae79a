// The ways in which a thread can wait. None of them changes errno, which belongs to the G.

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>
#include <gmplab/platform/thread.hpp>

#include "platform/native/system_call.hpp"
#include "platform/native/timer_slack.hpp"

namespace gmplab::platform {
namespace {

void sleep_to(Time deadline) {
  const timespec until = to_timespec(deadline.time_since_epoch());
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, nullptr) == EINTR) {
  }
}

void futex(const Atomic<std::uint32_t>& word, int operation, std::uint32_t value,
           const timespec* deadline) {
  static_assert(sizeof word == sizeof(std::uint32_t));
  system_call(syscall, SYS_futex, &word, operation, value, deadline, nullptr,
              FUTEX_BITSET_MATCH_ANY);
}

}  // namespace

void futex_wait(const Atomic<std::uint32_t>& word, std::uint32_t expected, Time deadline) {
  // Only the bitset form takes a time on the clock rather than a length of time.
  const timespec until = to_timespec(deadline.time_since_epoch());
  futex(word, FUTEX_WAIT_BITSET_PRIVATE, expected, deadline == never ? nullptr : &until);
}

void futex_wake(const Atomic<std::uint32_t>& word) { futex(word, FUTEX_WAKE_PRIVATE, 1, nullptr); }

// The least slack is 1 ns, since 0 would ask the kernel for its default.
ExactTimers::ExactTimers() : usual_slack_(timer_slack()) { set_timer_slack(Duration(1)); }
ExactTimers::~ExactTimers() { set_timer_slack(usual_slack_); }

void sleep(Duration time) { sleep_to(later(Clock::now(), time)); }

void wait_until(Time deadline, bool own_cpu) {
  // Longer than a CPU takes to come out of its deepest sleep.
  constexpr Duration spin_before = std::chrono::milliseconds(2);

  const Time wake = own_cpu ? deadline - spin_before : deadline;
  if (Clock::now() < wake) {
    const ExactTimers exact;
    sleep_to(wake);
  }
  while (Clock::now() < deadline) pause(1);
}

void yield_thread() { sched_yield(); }

void pause(int times) {
  for (int done = 0; done < times; ++done) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    asm volatile("yield");
#endif
  }
}

bool spin_while(const Atomic<std::uint32_t>& word, std::uint32_t value, Time deadline) {
  while (word.load(std::memory_order_acquire) == value) {
    if (deadline != never && Clock::now() >= deadline) return false;
    pause(1);
  }
  return true;
}

}  // namespace gmplab::platform
