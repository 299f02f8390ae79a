#pragma once

#include <unistd.h>

#include <future>
#include <gmplab/gmplab.hpp>

namespace gmplab::test {

/// Returns on another thread than it was called on, under any preset and even on one P. Unless the
/// scheduler moves the G of its own accord, a second G blocks the old thread until it has left.
inline void change_thread() {
  const pid_t old_thread = gettid();
  std::promise<void> leaving;
  const std::shared_future<void> left = leaving.get_future();
  while (gettid() == old_thread) {
    go([old_thread, left] {
      if (gettid() == old_thread) blocking([&] { left.wait(); });
    });
    yield();
  }
  leaving.set_value();
}

}  // namespace gmplab::test
