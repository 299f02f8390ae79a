#include <cstdio>
#include <gmplab/gmplab.hpp>

int main() {
  int received = 0;
  const gmplab::Stats stats = gmplab::run({.policy = "gmp", .procs = 2}, [&] {
    gmplab::Chan<int> c;
    gmplab::WaitGroup wg;
    gmplab::Mutex mu;
    wg.add(1);
    gmplab::go([c, &wg] {
      c.send(42);
      wg.done();
    });
    const std::optional<int> v = c.recv();
    gmplab::yield();
    gmplab::sleep_for(std::chrono::microseconds(100));
    gmplab::blocking([] { /* a blocking system call */ });
    wg.wait();
    const std::lock_guard hold(mu);
    received = v.value_or(0);
  });
  std::printf("received %d on %d Ps\n", received, stats.procs);
}
