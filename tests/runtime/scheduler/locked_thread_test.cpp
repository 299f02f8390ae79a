#include <unistd.h>

#include <atomic>
#include <stdexcept>

#include "runtime/every_preset.hpp"
#include "runtime/holding.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;

class LockedThread : public EveryPreset {};

TEST_P(LockedThread, AGKeepsItsThreadAndHasItToItself) {
  std::atomic<pid_t> locked = 0;
  std::atomic<bool> is_done = false;
  const Stats stats = run([&] {
    const Chan<int> values;
    go_and_wait(4, [&](int i) {
      if (i > 0) {
        for (; !is_done; values.try_send(i), yield()) EXPECT_NE(gettid(), locked);
        return;
      }
      lock_os_thread();
      lock_os_thread();
      unlock_os_thread();
      locked = gettid();
      for (int round = 0; round < 20; ++round) {
        yield();
        values.recv();
        sleep_for(10us);
        blocking([] { block_thread(50us); });
        EXPECT_EQ(gettid(), locked);
      }
      locked = 0;
      is_done = true;
    });
  });
  EXPECT_GE(stats.counters.at("thread_switches"), 40);
}

TEST_P(LockedThread, ParkedOnesAreADeadlock) {
  const auto wait_for_ever = [] {
    lock_os_thread();
    Chan<int>().recv();
  };
  EXPECT_THROW(run(wait_for_ever, {{"stall.deadlock", "10ms"}}), Deadlock);
}

TEST_P(LockedThread, ARunEndsWhileOneIsParked) {
  const Stats stats = run([] {
    const Chan<bool> has_locked;
    go([has_locked] {
      lock_os_thread();
      has_locked.send(true);
      sleep_until(never);
    });
    has_locked.recv();
  });
  EXPECT_EQ(stats.counters.at("abandoned"), 1);
}

GMPLAB_TEST_EVERY_PRESET(LockedThread);

TEST(LockOsThread, APairThatWakeEachOtherLetAThirdRun) {
  run({.procs = 1}, [] {
    const Chan<bool> ping;
    const Chan<bool> pong;
    std::atomic<bool> stop = false;
    go([&] { stop = true; });
    go([ping, pong] {
      while (ping.recv()) pong.send(true);
    });
    lock_os_thread();
    for (; !stop; pong.recv()) ping.send(true);
    ping.close();
  });
}

TEST(LockOsThread, IsRefusedIfNoThreadWouldBeLeftAndFreesOneWhenUndone) {
  run({.procs = 1, .settings = {{"handoff.max_threads", "2"}}}, [] {
    unlock_os_thread();
    lock_os_thread();
    EXPECT_THROW(go_joinable([] { lock_os_thread(); }).join(), std::runtime_error);
    unlock_os_thread();
    for (int i = 0; i < 3; ++i)
      EXPECT_NO_THROW((go_joinable([] { lock_os_thread(); }).join(), sleep_for(1ms)));
  });
}

}  // namespace
}  // namespace gmplab::test
