#pragma once

#include <gmplab/gmplab.hpp>
#include <gmplab/platform/thread.hpp>

namespace gmplab::workload {

/// Runs `body(i)` as `count` Gs that begin together, each on a P of its own if the scheduler will
/// have it so, and waits for them. Returns when they began.
template <class Body>
Time start_together(int count, Body body) {
  struct alignas(platform::cache_line) Gate {
    Atomic<int> arrived{0};
    Atomic<std::uint32_t> is_open{0};
    Atomic<Time> opened{never};
  } gate;
  // A scheduler that runs two of them on one P would otherwise wait for ever.
  const Time at_latest = Clock::now() + std::chrono::milliseconds(50);
  WaitGroup running;
  for (int index = 0; index < count; ++index) {
    running.go([&, index] {
      if (gate.arrived.fetch_add(1) + 1 < count) platform::spin_while(gate.is_open, 0, at_latest);
      if (gate.is_open.load() == 0) {
        Time unset = never;
        gate.opened.compare_exchange_strong(unset, Clock::now());
        gate.is_open.store(1);
      }
      body(index);
    });
  }
  running.wait();
  return gate.opened.load();
}

}  // namespace gmplab::workload
