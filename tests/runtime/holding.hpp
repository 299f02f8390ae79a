#pragma once

#include <atomic>
#include <gmplab/gmplab.hpp>
#include <thread>

namespace gmplab::test {

/// Keeps the caller's P, with no checkpoint, until `done()`. It naps now and then, since the host
/// may have fewer CPUs than the run has Ps.
template <class Done>
void hold_p_until(Done done) {
  const detail::RuntimeCall not_to_be_forced;
  for (int looks = 1; !done(); ++looks) {
    if (looks % 2000 == 0) std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
}

/// Runs `body(i)` for each i below `count`, each as a G, and waits for them all.
template <class Body>
void go_and_wait(int count, Body body) {
  WaitGroup finished(count);
  for (int i = 0; i < count; ++i) {
    go([&, i] {
      body(i);
      finished.done();
    });
  }
  finished.wait();
}

/// Returns only once every P has been running a G at the same moment.
inline void occupy_every_p() {
  const int count = procs();
  std::atomic<int> started = 0;
  go_and_wait(count, [&](int /*i*/) {
    ++started;
    hold_p_until([&] { return started == count; });
  });
}

}  // namespace gmplab::test
