#include <gtest/gtest.h>

#include <cmath>
#include <gmplab/random.hpp>

#include "experiments/programs/runner_process.hpp"
#include "open_loop/draws.hpp"

namespace gmplab::test {
namespace {

constexpr double ms = 1e6;

/// With 1 ms of service on this machine, the scheduler's own costs are lost in the noise.
Answer on_ideal(Overrides parameters, const std::string& policy, int procs) {
  parameters.emplace("mean", "1ms");
  parameters.emplace("warmup", "0");
  return run({"requests", parameters, policy, "ideal", procs, 1, {{"preempt", "none"}}});
}

void expect_within(double share, double value, double expected) {
  EXPECT_NEAR(value, expected, share * expected);
}

TEST(Draws, ThePortableFunctionsAgreeWithTheCLibrary) {
  Random random(1);
  for (int round = 0; round < 100'000; ++round) {
    const double x = std::ldexp(1 - random.uniform(), random.below(100) - 50);
    ASSERT_NEAR(traffic::portable_log(x), std::log(x), 1e-14 * std::abs(std::log(x))) << x;
    const double power = 1400 * (random.uniform() - 0.5);
    ASSERT_NEAR(traffic::portable_exp(power) / std::exp(power), 1, 1e-13) << power;
  }
}

TEST(Requests, TheTrafficDependsOnTheSeedAndNothingElse) {
  const Overrides traffic{{"count", "300"}, {"rate", "20000"}, {"service", "lognormal"}};
  const Answer first = run({"requests", traffic});
  const std::string planned = first.text("/result");
  for (const char* policy : presets) {
    Job job{"requests", traffic, policy, "native", 3};
    job.parameters["arrive"] = "random";
    EXPECT_EQ(run(job).text("/result"), planned) << policy;
  }
  EXPECT_NE(run({.workload = "requests", .parameters = traffic, .seed = 2}).text("/result"),
            planned);
  // Results published with a seed must stay repeatable, on every compiler and CPU.
  EXPECT_EQ(first.number("/result/service_ns"), 6'213'560);
  EXPECT_EQ(first.number("/result/window_ns"), 15'688'457);
}

// A closed loop would see one slow request in a thousand, and report a p99 of microseconds.
Overrides one_stall(const std::string& where) {
  return {{"rate", "1000"},    {"duration", "1s"},   {"warmup", "0"},    {"spacing", "even"},
          {"mean", "10us"},    {"service", "fixed"}, {"stall", "100ms"}, {"stall_at", "500ms"},
          {"stall_in", where}, {"drain", "100s"}};
}

TEST(Requests, AStallCountsForEveryRequestThatItDelays) {
  for (const char* policy : presets) {
    // A busy host can only add to the latency, so the upper bound is left to the simulator.
    const Answer record = run({"requests", one_stall("server"), policy});
    EXPECT_GE(record.metric("latency_p99_ns"), 89 * ms) << policy;
    EXPECT_EQ(record.metric("offered_per_s"), 1000);
    EXPECT_EQ(record.metric("unfinished"), 0);
  }
}

TEST(Requests, TheRecordSaysWhetherTheServerOrTheGeneratorStalled) {
  SKIP_WITHOUT_SIMULATOR();
  for (const std::string where : {"server", "generator"}) {
    for (const char* policy : presets) {
      SCOPED_TRACE(where + ' ' + policy);
      const Answer record = run({"requests", one_stall(where), policy, "ideal"});
      expect_within(0.01, record.metric("latency_p99_ns"), 90 * ms);
      EXPECT_NEAR(record.metric("generator_lag_max_ns"), where == "server" ? 0 : 100 * ms, ms);
      EXPECT_EQ(record.flagged("generator_lagged"), where == "generator");
      EXPECT_EQ(record.metric("achieved_per_s"), 1000);
      EXPECT_FALSE(record.flagged("saturated"));
      EXPECT_FALSE(record.flagged("few_samples_p99"));
      EXPECT_TRUE(record.flagged("few_samples_p999"));
    }
  }
}

TEST(Requests, OverloadIsFlaggedAndUnfinishedRequestsStayInTheTail) {
  SKIP_WITHOUT_SIMULATOR();
  // Two a millisecond arrive for a second, and one a millisecond is served.
  const Answer record = on_ideal({{"load", "2"},
                                  {"duration", "1s"},
                                  {"spacing", "even"},
                                  {"service", "fixed"},
                                  {"drain", "0"}},
                                 "global", 1);
  EXPECT_EQ(record.metric("offered_load"), 2);
  expect_within(0.01, record.metric("achieved_load"), 1);
  expect_within(0.01, record.metric("unfinished"), 1000);
  expect_within(0.01, record.metric("latency_mean_ns"), 250 * ms);
  EXPECT_TRUE(record.flagged("saturated"));
  EXPECT_TRUE(record.flagged("unfinished_requests"));
  // Every one of the requests is in the histogram, which the mean alone would not show.
  EXPECT_FALSE(record.flagged("few_samples_p99"));
}

TEST(Requests, TheWarmUpIsServedButNotMeasured) {
  SKIP_WITHOUT_SIMULATOR();
  const Answer record = on_ideal(
      {{"warmup", "100ms"}, {"count", "50"}, {"spacing", "even"}, {"service", "fixed"}}, "gmp", 2);
  EXPECT_EQ(record.metric("ops"), 150);
  EXPECT_EQ(record.number("/result/requests"), 50);
  EXPECT_EQ(record.number("/histograms/latency/0/2"), 50);
  // The generator's CPU time is not in it.
  expect_within(0.01, record.metric("cpu_ns"), 150 * ms);
}

TEST(Requests, EveryDistributionHasItsMeanAndItsTail) {
  SKIP_WITHOUT_SIMULATOR();
  const auto check = [](Overrides parameters, double p50, double p99) {
    SCOPED_TRACE(parameters["service"]);
    parameters.insert({{"count", "100000"}, {"load", "0.001"}, {"spacing", "even"}});
    const Answer record = on_ideal(parameters, "gm", 2);
    expect_within(0.02, record.metric("latency_mean_ns"), ms);
    expect_within(0.02, record.metric("latency_p50_ns"), p50 * ms);
    expect_within(0.04, record.metric("latency_p99_ns"), p99 * ms);
  };
  check({{"service", "fixed"}}, 1, 1);
  check({{"service", "exponential"}}, std::log(2), std::log(100));
  check({{"service", "bimodal"}, {"long_share", "0.1"}, {"long_ratio", "11"}}, 0.5, 5.5);
  check({{"service", "lognormal"}}, std::exp(-0.5), std::exp(2.3263 - 0.5));
  check({{"service", "pareto"}}, 0.6 * std::pow(2, 0.4), 0.6 * std::pow(100, 0.4));
}

TEST(Requests, AParameterOfAnotherDistributionIsRefused) {
  for (const char* workload : {"requests", "http", "gc"}) {
    for (const std::string key : {"long_ratio", "sigma", "alpha"}) {
      const Answer answer = ask("native", Job{workload, {{key, "2"}}}.json());
      EXPECT_EQ(answer.exit_status, 2);
      EXPECT_TRUE(answer.text("/error").starts_with("workload." + key + " has no effect"))
          << answer.line;
    }
  }
}

TEST(Requests, ABurstQueuesAndAFanOutWaitsForItsSlowestTask) {
  SKIP_WITHOUT_SIMULATOR();
  const Answer bursts = on_ideal(
      {{"burst", "5"}, {"count", "1000"}, {"spacing", "even"}, {"service", "fixed"}}, "global", 1);
  expect_within(0.01, bursts.metric("latency_mean_ns"), (1 + 2 + 3 + 4 + 5) / 5.0 * ms);
  expect_within(0.01, bursts.metric("offered_load"), 0.5);

  const Answer fans = on_ideal({{"fanout", "4"}, {"load", "0.1"}}, "gm", 32);
  expect_within(0.02, fans.metric("latency_mean_ns"), (1 + 1 / 2.0 + 1 / 3.0 + 1 / 4.0) * ms);
  expect_within(0.02, fans.metric("offered_load"), 0.1);
}

// The study one-queue repeats these three at higher loads, with millions of requests.

TEST(Requests, OneSharedQueueIsMM16) {
  SKIP_WITHOUT_SIMULATOR();
  const Answer record =
      on_ideal({{"load", "0.8"}, {"count", "2e5"}, {"warmup", "100ms"}}, "global", 16);
  expect_within(0.03, record.metric("latency_p99_ns"), 4.735 * ms);
  EXPECT_EQ(record.text("/flags"), "[]");
}

TEST(Requests, AQueueForEachPIsMM1) {
  SKIP_WITHOUT_SIMULATOR();
  const Answer record =
      on_ideal({{"arrive", "random"}, {"count", "5e5"}, {"warmup", "100ms"}}, "partitioned", 16);
  expect_within(0.03, record.metric("latency_mean_ns"), 2 * ms);
  expect_within(0.03, record.metric("latency_p99_ns"), 9.210 * ms);
}

TEST(Requests, TheShorterOfTwoQueuesIsMitzenmachersModel) {
  SKIP_WITHOUT_SIMULATOR();
  const Answer record = on_ideal({{"arrive", "two-choices"}, {"count", "2e5"}, {"warmup", "50ms"}},
                                 "partitioned", 256);
  expect_within(0.03, record.metric("latency_mean_ns"), 1.266 * ms);
}

}  // namespace
}  // namespace gmplab::test
