#include "runtime/every_preset.hpp"
#include "runtime/holding.hpp"

namespace gmplab::test {
namespace {

class Locking : public EveryPreset {};
GMPLAB_TEST_EVERY_PRESET(Locking);

TEST_P(Locking, AMutexExcludesEvenAcrossAYield) {
  constexpr int rounds = scaled(1000);
  int total = 0;
  run([&] {
    Mutex mutex;
    go_and_wait(10, [&](int /*i*/) {
      for (int round = 0; round < rounds; ++round) {
        if (round % 3 != 0 || !mutex.try_lock()) mutex.lock();
        const int before = total;
        if (round % 7 == 0) yield();
        total = before + 1;
        mutex.unlock();
      }
    });
  });
  EXPECT_EQ(total, 10 * rounds);
}

TEST_P(Locking, AWaitGroupReleasesEveryWaiterAtZeroAndCanBeReused) {
  run([] {
    WaitGroup group;
    for (int round = 0; round < scaled(200); ++round) {
      std::atomic<int> done = 0;
      group.add(4);
      go_and_wait(8, [&](int i) {
        if (i % 2 == 0) {
          ++done;
          return group.done();
        }
        group.wait();
        EXPECT_EQ(done, 4);
      });
    }
  });
}

TEST(Misuse, IsAnErrorThatChangesNothing) {
  Mutex mutex;
  EXPECT_THROW(mutex.unlock(), std::logic_error);
  EXPECT_TRUE(mutex.try_lock());
  EXPECT_FALSE(mutex.try_lock());

  WaitGroup group(1);
  EXPECT_THROW(group.add(-2), std::logic_error);
  EXPECT_NO_THROW(group.done());
  EXPECT_THROW(group.done(), std::logic_error);
}

}  // namespace
}  // namespace gmplab::test
