// The number of Ps: where it comes from, and changing it.

#include <gmock/gmock.h>

#include <cstdlib>

#include "lifecycle/world.hpp"
#include "runtime/every_preset.hpp"
#include "runtime/holding.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Procs : public EveryPreset {};
GMPLAB_TEST_EVERY_PRESET(Procs);

TEST_P(Procs, NoOtherGRunsInAStoppedWorld) {
  constexpr int stops = scaled(100);
  int steps = 0;  // The Mutex orders the Gs' writes, and only the stop orders the root's reads.
  const Stats stats = run([&] {
    std::atomic<bool> finished = false;
    Mutex mutex;
    go_and_wait(procs() + 2, [&](int i) {
      while (i > 0 && !finished) {
        if (i == 1) blocking([] { block_thread(50us); });
        yield();
        const std::lock_guard held(mutex);
        ++steps;
      }
      for (int stop = 0; i == 0 && stop < stops; ++stop, yield()) {
        const core::StoppedWorld world("test");
        const int before = steps;
        std::this_thread::sleep_for(20us);
        EXPECT_EQ(steps, before);
      }
      finished = true;
    });
  });
  EXPECT_EQ(stats.counters.at("world_stops"), stops);
  EXPECT_EQ(stats.distributions.at("test_pause").count(), stops);
  EXPECT_GE(stats.distributions.at("test_pause").quantile(0), 19us);
}

TEST_P(Procs, GsAndTimersSurviveEveryChangeAndEachNewPIsUsed) {
  Config growing = config({{"preempt", "none"}});
  growing.most_procs = 8;
  std::atomic<int> ran = 0;
  gmplab::run(growing, [&] {
    for (const int count : {8, 1, 3, 3, 6, 2}) {
      WaitGroup all(40);
      for (int i = 0; i < 40; ++i) {
        go({.p = i % gmplab::procs()}, [&, i] {
          sleep_for(i * 50us);
          ++ran;
          all.done();
        });
      }
      yield();
      set_procs(count);
      EXPECT_EQ(gmplab::procs(), count);
      EXPECT_LT(current_p(), count);
      all.wait();
      occupy_every_p();
    }
  });
  EXPECT_EQ(ran, 6 * 40);
}

TEST(ProcsLimit, IsNamedWhenItIsPassed) {
  const Stats stats = run({.procs = 2}, [] {
    EXPECT_THAT([] { set_procs(3); }, ThrowsMessage<BadInput>(HasSubstr("most_procs")));
    EXPECT_THROW(set_procs(0), BadInput);
    set_procs(2);
  });
  EXPECT_EQ(stats.counters.at("world_stops"), 0);
  EXPECT_EQ(run({.procs = max_procs}, [] { go_and_wait(10, [](int /*i*/) {}); }).procs, 1024);
}

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread is running.
TEST(Gomaxprocs, IsTheDefaultAndMustBeANumberOfPs) {
  setenv("GOMAXPROCS", "5", 1);
  EXPECT_EQ(resolve({}).procs, 5);
  EXPECT_EQ(resolve({.procs = 3}).procs, 3);
  for (const char* bad : {"0", "many", "2000"}) {
    setenv("GOMAXPROCS", bad, 1);
    EXPECT_THAT([] { resolve({}); }, ThrowsMessage<BadInput>(HasSubstr("GOMAXPROCS")));
  }
  unsetenv("GOMAXPROCS");
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace
}  // namespace gmplab::test
