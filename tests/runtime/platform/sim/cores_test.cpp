// How fast a simulated thread computes: SMT siblings, slow cores and interrupts.

#include <gtest/gtest.h>

#include <algorithm>
#include <gmplab/work.hpp>
#include <vector>

#include "runtime/platform/sim/bare_machine.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;

const Overrides quiet{{"machine.kernel.interrupt", "0s"}};
/// CPUs 0 and 1 are siblings, and so are 2 and 3.
const BareMachine two_cores{.name = "core:2 pu:2", .settings = quiet};
const BareMachine hybrid{.name = "hybrid", .settings = quiet};

void count_in_plain_code() {
  for (volatile int round = 0; round < 2'000'000;) round = round + 1;
}

/// The time of `action` on CPU 0, while another thread computes for `beside` on CPU `other`.
double time_beside(int other, Duration beside, const std::function<void()>& action) {
  double time = 0;
  two_cores.run([&] {
    platform::bind({0});
    Crew crew;
    crew.add({other}, [&] { compute(beside); });
    time = static_cast<double>(time_of(action));
  });
  return time;
}

TEST(SimulatedCores, TwoSiblingsTogetherComputeAQuarterMoreThanOne) {
  const std::vector<std::function<void()>> actions{[] { compute(10ms); }, [] { charge(10ms); },
                                                   count_in_plain_code};
  for (const auto& action : actions) {
    EXPECT_NEAR(time_beside(1, 1s, action) / time_beside(2, 1s, action), 2 / 1.25, 0.02);
  }
}

TEST(SimulatedCores, AThreadSpeedsUpAtOnceWhenItsSiblingStops) {
  // The first 5 ms of each take 8 ms, and the rest has the core to itself.
  EXPECT_NEAR(time_beside(1, 5ms, [] { compute(20ms); }), 23 * ms, 0.05 * ms);
  EXPECT_NEAR(time_beside(1, 5ms, [] { charge(20ms); }), 23 * ms, 0.05 * ms);
}

TEST(SimulatedCores, OneOfTwoSiblingsMovesToACoreThatFallsIdle) {
  two_cores.run([] {
    const auto time = time_of([] {
      Crew crew;
      crew.add({2}, [] { compute(10ms); });
      crew.add({0}, [] { compute(100ms); });
      crew.add({1}, [] {
        platform::bind({0, 1, 2, 3});
        compute(100ms);
      });
    });
    EXPECT_NEAR(time, 105 * ms, 3 * ms);  // It would be 160 ms if they stayed together.
  });
}

TEST(SimulatedCores, ASlowCoreTakesLongerAndIsUsedAfterTheFastOnes) {
  hybrid.run([] {
    platform::bind({23});
    EXPECT_NEAR(time_of([] { compute(11ms); }), 20 * ms, 0.01 * ms);

    std::vector<int> cpus;
    Crew crew;
    for (int thread = 0; thread < 10; ++thread) {
      crew.add(parse_cpu_set("0-23"), [&] {
        cpus.push_back(platform::current_cpu());
        compute(1ms);
      });
    }
    compute(2ms);
    ASSERT_EQ(cpus.size(), 10U);
    EXPECT_LT(*std::max_element(cpus.begin(), cpus.begin() + 8), 16);
    EXPECT_GE(std::min(cpus[8], cpus[9]), 16);
  });
}

TEST(SimulatedCores, AnInterruptHitsAFewShortComputationsAndLeavesTheOthersExact) {
  std::vector<std::int64_t> times;
  auto counters = BareMachine{.name = "graviton3"}.run([&] {
    for (int round = 0; round < 100'000; ++round) times.push_back(time_of([] { compute(10us); }));
  });
  // One in 400 is hit, for 3 us on average.
  const auto hit = std::ranges::count_if(times, [](std::int64_t time) { return time > 10'100; });
  EXPECT_NEAR(hit, 250, 50);
  EXPECT_NEAR(counters["machine_interrupts"], 250, 50);
  const std::uint64_t mean_ns = counters["machine_interrupt_ns"] / counters["machine_interrupts"];
  EXPECT_NEAR(mean_ns, 3000, 600);
  EXPECT_GT(std::ranges::max(times), 20'000);
}

TEST(SimulatedCores, InterruptsTakeTheirShareOfAVeryLongComputation) {
  BareMachine{.name = "graviton3"}.run([] {
    const double time = static_cast<double>(time_of([] { compute(8760h); }));
    EXPECT_NEAR(time / Duration(8760h).count(), 1 + 3.0 / 4000, 1e-5);
  });
}

}  // namespace
}  // namespace gmplab::test
