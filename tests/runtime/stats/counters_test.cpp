#include <gmock/gmock.h>

#include <atomic>
#include <numeric>
#include <thread>

#include "runtime/every_preset.hpp"
#include "runtime/holding.hpp"
#include "stats/sampler.hpp"

namespace gmplab::test {
namespace {

class Counting : public EveryPreset {};
GMPLAB_TEST_EVERY_PRESET(Counting);

void fan_out_and_yield() {
  go_and_wait(10, [](int /*i*/) { go_and_wait(scaled(300), [](int /*i*/) { yield(); }); });
}

TEST_P(Counting, ThePartsAddUp) {
  const Stats stats = run(fan_out_and_yield, {{"stats", "full"}});
  const auto sum = [&](const std::string& prefix, std::initializer_list<const char*> parts) {
    std::uint64_t total = 0;
    for (const char* part : parts) total += stats.counters.at(prefix + part);
    return total;
  };
  const auto& count = stats.counters;
  const std::uint64_t dispatches = count.at("dispatches");
  EXPECT_EQ(count.at("yields"), 10 * scaled(300));
  EXPECT_EQ(dispatches, sum("found_", {"next", "local", "shared", "overdue", "other_shared",
                                       "stolen", "assigned"}));
  EXPECT_EQ(dispatches, sum("", {"exits", "yields", "parks", "preemptions", "forced_handoffs"}));
  EXPECT_EQ(dispatches, stats.run_delay.count());
  for (const std::string total : {"steals", "steal_attempts"}) {
    EXPECT_EQ(count.at(total), sum(total, {"_core", "_cache", "_node", "_remote"}));
  }
  EXPECT_LE(count.at("steals"), count.at("steal_attempts"));
  EXPECT_LE(count.at("steals"), count.at("stolen_gs"));
  EXPECT_LE(count.at("wakes_useless"), count.at("wakes"));

  const std::vector<std::uint64_t>& per_p = stats.counters_per_p.at("dispatches");
  EXPECT_EQ(per_p.size(), procs());
  EXPECT_EQ(std::reduce(per_p.begin(), per_p.end()), dispatches);
}

TEST(Stats, AForcedHandoffEndsADispatch) {
  const Stats stats = run({.procs = 1}, [] {
    std::atomic<bool> has_run = false;
    go([&] { has_run = true; });
    while (!has_run) std::this_thread::sleep_for(std::chrono::milliseconds(50));
  });
  const auto& count = stats.counters;
  EXPECT_GT(count.at("forced_handoffs") + count.at("forced_stops"), 0);
  EXPECT_EQ(count.at("dispatches"),
            count.at("exits") + count.at("preemptions") + count.at("forced_handoffs"));
}

TEST(Stats, OffLeavesTimesOutAndKeepsCounts) {
  const Stats stats = run({.procs = 2, .settings = {{"stats", "off"}}}, fan_out_and_yield);
  EXPECT_EQ(stats.counters.at("yields"), 10 * scaled(300));
  EXPECT_FALSE(stats.counters.contains("spin_ns"));
  EXPECT_EQ(stats.run_delay.count(), 0);
}

TEST(Sampler, WeightsEstimateTheTotalOfEveryPhaseOfACycle) {
  constexpr int period = 16;
  constexpr int cycles = 100'000;
  core::Sampler sampler(period, 0, Random(1));
  std::array<int, period> estimates{};
  for (int event = 0; event < period * cycles; ++event) {
    estimates.at(event % period) += sampler.pick();
  }
  for (const int estimate : estimates) EXPECT_NEAR(estimate, cycles, 0.05 * cycles);
}

TEST(Sampler, AThreadWithOneEventIsSampledAsOftenAsAny) {
  constexpr int threads = 200'000;
  int estimate = 0;
  for (int seed = 0; seed < threads; ++seed) estimate += core::Sampler(16, 0, Random(seed)).pick();
  EXPECT_NEAR(estimate, threads, 0.04 * threads);
}

TEST(Sampler, TheFirstEventsAreExact) {
  core::Sampler sampler(16, 100, Random(1));
  for (int event = 0; event < 100; ++event) ASSERT_EQ(sampler.pick(), 1);
  EXPECT_NE(sampler.pick(), 1);
}

}  // namespace
}  // namespace gmplab::test
