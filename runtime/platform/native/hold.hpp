#pragma once

#include <pthread.h>

#include <csignal>
#include <cstdint>
#include <gmplab/platform/atomic.hpp>

namespace gmplab::platform {

/// Holds one thread still from outside, by a signal whose handler waits on a futex. The signal is
/// SIGURG, as in Go: programs hardly use it, and debuggers pass it on without a word.
class Hold {
 public:
  /// The thread calls this once, and the object must outlive it.
  void accept_on_this_thread();
  /// See `Thread::hold_while`. One thread makes all requests, and always for the same word.
  void request(pthread_t thread, const Atomic<std::uint32_t>& word, std::uint32_t value);

 private:
  static void install_handler();
  static void on_signal(int signal, siginfo_t* info, void* interrupted);

  Atomic<const Atomic<std::uint32_t>*> word_{nullptr};
  Atomic<std::uint32_t> value_{0};
};

}  // namespace gmplab::platform
