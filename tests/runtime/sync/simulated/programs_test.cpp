// What programs may give the runtime, on a simulated machine.

#include "runtime/any_time_checks.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;

TEST(SimulatedAnyTime, EveryCallSaturates) { expect_every_call_to_saturate(); }

/// Its thread waits in the middle of each move, so that other simulated threads run meanwhile.
struct SlowToMove {
  SlowToMove() = default;
  SlowToMove(SlowToMove&& /*other*/) noexcept { block_thread(1ms); }
};

TEST(SimulatedValueMove, DoesNotKeepOtherThreadsFromUsingChannels) {
  run({.procs = 1}, [] {
    const Chan<int> sent(100);
    const OutsideThread sender([&](const OutsideThread& self) {
      for (int i = 0; i < 100; ++i) {
        sent.send(i);
        self.wait_until(Clock::now() + 20us);
      }
    });
    Chan<SlowToMove>(1).send({});
    for (int i = 0; i < 100; ++i) EXPECT_EQ(sent.recv(), i);
  });
}

}  // namespace
}  // namespace gmplab::test
