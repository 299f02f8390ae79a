// Gs that reach no checkpoint leave the others running.

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <ctime>
#include <gmplab/gc.hpp>
#include <gmplab/per_p.hpp>
#include <gmplab/policy/registry.hpp>
#include <mutex>

#include "runtime/every_preset.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;

const Overrides quick = {{"preempt.slice", "200us"}, {"preempt.force_after", "50us"}};

/// Runs `body` as `count` Gs until the root G, which shares their Ps, has woken from some naps.
Stats nap_beside(int count, const Config& config,
                 const std::function<void(const std::atomic<bool>& stop)>& body, int naps = 20) {
  return run(config, [&] {
    std::atomic<bool> stop = false;
    std::atomic<int> started = 0;
    WaitGroup ended(count);
    for (int i = 0; i < count; ++i) {
      go({.p = i % procs()}, [&] {
        ++started;
        body(stop);
        ended.done();
      });
    }
    while (started < count || naps-- > 0) sleep_for(1ms);
    stop = true;
    ended.wait();
  });
}

void loop(const std::atomic<bool>& stop) {
  while (!stop) continue;
}

TEST(ForcedStop, EveryPresetWithATimeSliceEndsTightLoopsOnAllItsPs) {
  for (const policy::Preset& preset : policy::presets()) {
    if (preset.settings.at("preempt") == "none") continue;
    const Stats stats = nap_beside(2, {.policy = preset.name, .procs = 2}, loop, /*naps=*/1);
    EXPECT_EQ(stats.counters.at("abandoned"), 0) << preset.name;
  }
}

class Forced : public testing::TestWithParam<std::tuple<std::string, int>> {
 protected:
  static int count() { return std::get<1>(GetParam()) + 2; }
  static Config config() {
    return {.policy = std::get<0>(GetParam()), .procs = std::get<1>(GetParam()), .settings = quick};
  }
};

TEST_P(Forced, LoopsTakeTurnsAndKeepTheirThreads) {
  const Stats stats = nap_beside(count(), config(), [](const std::atomic<bool>& stop) {
    const auto thread = gettid();
    errno = EDOM;
    while (!stop) current_p();
    EXPECT_EQ(errno, EDOM);
    EXPECT_EQ(gettid(), thread);
  });
  EXPECT_GT(stats.counters.at("forced_stops"), 0);
  EXPECT_GT(stats.counters.at("thread_switches"), 0);
}

TEST_P(Forced, AGMayBeInsideMalloc) {
  // Blocks this large come from the shared part of an arena, under its lock. The queues of Gs grow
  // meanwhile, and threads start, so the scheduler allocates too.
  const Stats stats = nap_beside(count(), config(), [](const std::atomic<bool>& stop) {
    while (!stop) {
      void* volatile block = std::malloc(5000);
      std::free(block);
    }
  });
  EXPECT_GT(stats.counters.at("forced_stops") + stats.counters.at("forced_handoffs"), 0);
}

TEST_P(Forced, AGMayHoldAMutexThatOthersWant) {
  std::mutex mutex;
  int inside = 0;
  const Stats stats = nap_beside(count(), config(), [&](const std::atomic<bool>& stop) {
    const std::lock_guard held(mutex);
    EXPECT_EQ(++inside, 1);
    loop(stop);
    --inside;
  });
  EXPECT_GT(stats.counters.at("forced_handoffs"), 0);
}

TEST_P(Forced, NoTwoGsHaveTheSameValueOfAPerP) {
  PerP<std::int64_t> tally(config().procs);
  std::atomic<std::int64_t> total = 0;
  nap_beside(count(), config(), [&](const std::atomic<bool>& stop) {
    std::int64_t added = 0;
    for (; !stop; ++added) {
      std::int64_t& own = tally.local();
      const std::int64_t before = own;
      for (const Time end = Clock::now() + 700us; Clock::now() < end;) continue;
      own = before + 1;
      if (added % 3 == 0) checkpoint();
    }
    total += added;
  });
  EXPECT_EQ(tally.sum(), total);
  EXPECT_EQ(PerP(tally).sum(), total);
}

INSTANTIATE_TEST_SUITE_P(Presets, Forced,
                         testing::Combine(testing::Values("gmp", "global", "numa"),
                                          testing::Values(1, 2, 4)),
                         EveryPreset::name);

TEST(ForcedStop, AnUnwrappedSleepLeavesOthersRunningAndIsNotInterrupted) {
  std::atomic<bool> is_asleep = false;
  int naps = 0;
  const Stats stats = run({.procs = 1}, [&] {
    auto sleeper = go_joinable([&] {
      constexpr timespec time{.tv_sec = 0, .tv_nsec = 400'000'000};
      is_asleep = true;
      const int result = nanosleep(&time, nullptr);
      is_asleep = false;
      return result;
    });
    for (yield(); !sleeper.done(); sleep_for(1ms)) naps += is_asleep ? 1 : 0;
    EXPECT_EQ(sleeper.join(), 0);
  });
  EXPECT_GT(naps, 0);
  EXPECT_EQ(stats.counters.at("forced_handoffs"), 1);
}

TEST(ForcedStop, AGThatHasLostItsPStandsStill) {
  std::atomic<std::uint64_t> rounds = 0;
  std::atomic<bool> stop = false;
  run({.procs = 1, .settings = quick}, [&] {
    auto looper = go_joinable([&] {
      while (!stop) ++rounds;
    });
    while (rounds == 0) sleep_for(1ms);
    // The signal may take a few tries. Each look follows a stop of its own, since a held G is let
    // go once its P has been stuck for 100 ms.
    bool stood_still = false;
    for (int looks = 0; looks < 100 && !stood_still; ++looks) {
      yield();
      const detail::RuntimeCall to_keep_the_only_p;
      const std::uint64_t before = rounds;
      for (const Time end = Clock::now() + 50ms; Clock::now() < end;) continue;
      stood_still = rounds == before;
    }
    EXPECT_TRUE(stood_still);
    stop = true;
    looper.join();
  });
}

TEST(ForcedStop, ALoopThatKeepsNobodyWaitingIsLeftAlone) {
  const Stats stats = run({.procs = 1, .settings = quick}, [] {
    for (const Time end = Clock::now() + 30ms; Clock::now() < end;) continue;
  });
  EXPECT_EQ(stats.counters.at("forced_stops"), 0);
}

TEST(ForcedStop, TheWorldStopsAroundATightLoop) {
  std::atomic<bool> started = false;
  std::atomic<bool> stop = false;
  run({.procs = 2, .settings = quick}, [&] {
    auto looper = go_joinable([&] {
      started = true;
      loop(stop);
    });
    while (!started) sleep_for(1ms);
    for (const int count : {1, 2, 1}) set_procs(count);
    EXPECT_EQ(procs(), 1);
    stop = true;
    looper.join();
  });
}

TEST(ForcedStop, ARunEndsWhileAGIsHeld) {
  std::atomic<bool> started = false;
  std::atomic<bool> stop = false;
  const Stats stats = run({.procs = 1, .settings = quick}, [&] {
    go([&] {
      started = true;
      loop(stop);
      sleep_until(never);
    });
    while (!started) sleep_for(1ms);
    stop = true;
  });
  EXPECT_EQ(stats.counters.at("abandoned"), 1);
}

TEST(ForcedStop, ARunWithAManagedHeapHasNone) {
  const Stats stats = run({.procs = 1, .settings = quick}, [] {
    const gc::Root<int> object = gc::make<int>(1);
    go([] {});
    for (const Time end = Clock::now() + 30ms; Clock::now() < end;) continue;
  });
  EXPECT_EQ(stats.counters.at("forced_stops"), 0);
}

}  // namespace
}  // namespace gmplab::test
