#include <fmt/format.h>
#include <gtest/gtest.h>

#include "experiments/programs/runner_process.hpp"
#include "runtime/scratch_folder.hpp"

namespace gmplab::test {
namespace {

constexpr double ms = 1e6;
/// The ideal machine's own costs are well within this.
constexpr double slack = 0.02 * ms;

class Replay : public testing::Test {
 protected:
  /// One P of the ideal machine serves in the order of arrival, so latencies can be worked out.
  Job job(const std::string& trace, Overrides parameters = {}) const {
    parameters["file"] = folder_.write("trace.csv", trace);
    return {"replay", parameters, "global", "ideal", 1, 1, {{"preempt", "none"}}};
  }

  /// In the order of arrival, their latencies are 4, 5, 4 and 1 ms.
  const std::string queueing_ =
      "arrival_ms,service_ms,priority,deadline_ms\n0,4,0,10\n1,2,-1,\n3,1,7,2.5\n9,1,7,2.5\n";

 private:
  ScratchFolder folder_;
};

TEST_F(Replay, LatenciesAndDeadlinesFollowFromTheTrace) {
  SKIP_WITHOUT_SIMULATOR();
  const Answer record = run(job(queueing_));
  EXPECT_EQ(record.metric("ops"), 4);
  EXPECT_NEAR(record.metric("latency_mean_ns"), 3.5 * ms, slack);
  EXPECT_NEAR(record.metric("latency_priority_0_mean_ns"), 4 * ms, slack);
  EXPECT_NEAR(record.metric("latency_priority_minus_1_mean_ns"), 5 * ms, slack);
  EXPECT_NEAR(record.metric("latency_priority_7_mean_ns"), 2.5 * ms, slack);
  EXPECT_EQ(record.number("/result/deadlines"), 3);
  EXPECT_EQ(record.metric("deadlines_missed"), 1);
  EXPECT_DOUBLE_EQ(record.metric("missed_share"), 1 / 3.0);
  EXPECT_EQ(record.metric("missed_share_priority_7"), 0.5);
  EXPECT_EQ(record.metric("missed_share_priority_0"), 0);
  EXPECT_NEAR(record.metric("tardiness_max_ns"), 1.5 * ms, slack);
  EXPECT_DOUBLE_EQ(record.metric("offered_load"), 8 / 12.0);
}

TEST_F(Replay, TheWarmUpIsServedAndNotMeasured) {
  SKIP_WITHOUT_SIMULATOR();
  const Answer record = run(job(queueing_, {{"warmup", "2ms"}}));
  EXPECT_EQ(record.metric("ops"), 4);
  EXPECT_NEAR(record.metric("latency_mean_ns"), 2.5 * ms, slack);
  EXPECT_EQ(record.number("/result/deadlines"), 2);
  EXPECT_EQ(record.text("/metrics/latency_priority_0_mean_ns"), "");
}

TEST_F(Replay, ALoadScalesTheGapsAndNothingElse) {
  SKIP_WITHOUT_SIMULATOR();
  const Answer record = run(job(queueing_, {{"load", "0.1"}}));
  EXPECT_NEAR(record.metric("offered_load"), 0.1, 1e-6);
  EXPECT_NEAR(record.metric("latency_mean_ns"), 2 * ms, slack);
  EXPECT_EQ(record.metric("deadlines_missed"), 0);
}

TEST_F(Replay, ARequestThatIsGivenUpHasMissedItsDeadline) {
  SKIP_WITHOUT_SIMULATOR();
  const Answer record =
      run(job("arrival_ms,service_ms,deadline_ms\n0,1,99\n1,50,99\n", {{"drain", "5ms"}}));
  EXPECT_EQ(record.metric("unfinished"), 1);
  EXPECT_EQ(record.metric("deadlines_missed"), 1);
}

TEST_F(Replay, ABlockingCallHoldsItsPUnlessThatIsHandedOff) {
  SKIP_WITHOUT_SIMULATOR();
  Job blocked = job("arrival_ms,service_ms,blocking_ms\n0,1,10\n1,1,\n");
  blocked.settings["handoff"] = "immediate";
  EXPECT_NEAR(run(blocked).metric("latency_mean_ns"), (11 + 1) / 2.0 * ms, slack);
  blocked.settings["handoff"] = "never";
  EXPECT_NEAR(run(blocked).metric("latency_mean_ns"), (11 + 11) / 2.0 * ms, slack);
}

TEST_F(Replay, EveryPresetServesEveryRowNatively) {
  std::string trace = "arrival_us,service_us,blocking_us,priority\n";
  for (int row = 0; row < 200; ++row)
    trace += fmt::format("{},5,{},{}\n", row * 50, row % 2 * 20, row);
  const Overrides parameters = job(trace, {{"drain", "100s"}}).parameters;
  for (const char* policy : presets) {
    const Answer record = run({"replay", parameters, policy});
    EXPECT_EQ(record.metric("ops"), 200);
    EXPECT_EQ(record.number("/result/service_ns"), 1 * ms);
    EXPECT_EQ(record.number("/counters/blocking_calls"), 100);
    EXPECT_EQ(record.text("/metrics/latency_priority_0_mean_ns"), "") << "too many classes";
  }
}

TEST_F(Replay, TheRecordHoldsTheDigestOfTheFile) {
  const Answer record = run({"replay", job("arrival_us,service_us\n0,1\n").parameters});
  EXPECT_EQ(record.text("/file_digests/workload.file"),
            "cd7b61801f9dc2e96c99bae9ad31ddabc7ef1cba325a7c317b0377007d999222");
}

TEST_F(Replay, SettingsThatDoNotFitTheTraceAreRefused) {
  const auto expect_refusal = [](const Overrides& parameters, const std::string& cause) {
    const Answer answer = ask("native", Job{"replay", parameters}.json());
    EXPECT_EQ(answer.exit_status, 2);
    EXPECT_NE(answer.text("/error").find(cause), std::string::npos) << answer.line;
  };
  expect_refusal({}, "set workload.file");
  expect_refusal(job(queueing_, {{"unit", "ticks"}}).parameters, "workload.unit: 'ticks'");
  expect_refusal(job(queueing_, {{"warmup", "10ms"}}).parameters, "nothing to measure");
  expect_refusal(job(queueing_, {{"load", "1e-12"}}).parameters, "the limit is");
  expect_refusal(job("arrival_s,service_s\n0,1\n0,1\n", {{"load", "0.5"}}).parameters, "gaps");
}

}  // namespace
}  // namespace gmplab::test
