#include <gtest/gtest.h>
#include <unistd.h>

#include <set>
#include <utility>
#include <vector>

#include "experiments/programs/runner_process.hpp"
#include "workloads/program_file.hpp"

namespace gmplab::test {
namespace {

struct Case {
  std::string workload;
  Overrides parameters;
  /// One part of the answer, worked out apart from the workload's own check.
  std::string path;
  double value;
};

using enum program::Step::Kind;
const ProgramFile two_requests({{g},
                                {arrive, 0, 0},
                                {compute, 0, 400'000},  //
                                {g},
                                {arrive, 0, 15'000},
                                {call, 0, 250'000},
                                {compute, 0, 80'500}});
/// The first G starts the second, and waits for it and for the network.
const ProgramFile two_gs({{g},
                          {spawn, 1},
                          {wait, 0, 1},
                          {delay, 0, 50'000},
                          {compute, 0, 2000},  //
                          {g},
                          {compute, 0, 3000},
                          {signal, 0}});

/// In order of name.
const std::vector<Case> small_cases{
    {"bfs", {{"vertices", "300"}, {"parts", "7"}, {"hints", "true"}}, "/result/right_levels", 300},
    {"channel", {{"items", "200"}, {"slots", "3"}}, "/metrics/ops", 200},
    {"compute", {{"kernel", "hash-map"}, {"tasks", "3"}, {"size", "100"}}, "/result/right", 3},
    {"contend", {{"operation", "futex-lock"}, {"duration", "20us"}}, "/result/lost", 0},
    {"divide", {{"problem", "matrix"}, {"levels", "5"}}, "/result/right", 1024},
    {"fib", {{"n", "13"}}, "/result/value", 233},
    {"gc",
     {{"count", "200"},
      {"warmup", "0"},
      {"drain", "100s"},
      {"live", "100KiB"},
      {"allocate", "16KiB"}},
     "/result/intact_entries",
     100},
    {"go-trace", {{"file", two_gs.path()}, {"copies", "3"}}, "/result/work_ns", 15'000},
    {"graph", {{"file", two_gs.path()}, {"scale", "2"}}, "/result/work_ns", 10'000},
    {"hog", {{"duration", "30ms"}, {"tick", "1ms"}}, "/result/ticks", 30},
    {"http",
     {{"count", "100"},
      {"connections", "7"},
      {"fanout", "2"},
      {"mean", "20us"},
      {"warmup", "0"},
      {"drain", "100s"}},
     "/metrics/ops",
     100},
    {"kv",
     {{"count", "100"},
      {"fanout", "3"},
      {"keys", "50"},
      {"shards", "5"},
      {"hints", "true"},
      {"warmup", "0"},
      {"drain", "100s"}},
     "/metrics/ops",
     100},
    {"matmul", {{"rows", "15"}, {"tile_rows", "3"}, {"hints", "true"}}, "/result/right_rows", 15},
    {"mutex", {{"tasks", "8"}, {"rounds", "200"}, {"hold", "200ns"}}, "/result/count", 1600},
    {"nqueens", {{"n", "8"}, {"forking_rows", "2"}, {"hints", "true"}}, "/result/solutions", 92},
    {"park", {{"tasks", "500"}}, "/result/sum", 125'250},
    {"pingpong", {{"rounds", "100"}, {"pairs", "3"}}, "/result/round_trips", 300},
    {"pipeline", {{"items", "2"}, {"stages", "1"}}, "/result/checksum", 2'000'007},
    {"pipeline", {{"items", "100"}, {"stages", "5"}, {"buffer", "0"}}, "/metrics/ops", 500},
    {"replay", {{"file", two_requests.path()}, {"drain", "100s"}}, "/result/service_ns", 480'500},
    {"requests", {{"count", "200"}, {"warmup", "1ms"}, {"drain", "100s"}}, "/result/requests", 200},
    {"requests",
     {{"count", "50"},
      {"fanout", "3"},
      {"burst", "4"},
      {"arrive", "two-choices"},
      {"drain", "100s"}},
     "/metrics/unfinished",
     0},
    {"skynet", {{"leaves", "1000"}}, "/metrics/ops", 1111},
    {"skynet", {{"leaves", "457"}, {"fanout", "7"}}, "/result/sum", 104'196},
    {"sort", {{"keys", "1001"}, {"leaf", "62"}, {"hints", "true"}}, "/result/out_of_order", 0},
    {"spawn", {{"tasks", "2000"}}, "/result/sum", 2'001'000},
    {"stencil", {{"tiles", "7"}, {"tile", "4KiB"}, {"steps", "5"}}, "/metrics/ops", 175},
    {"stencil", {{"tiles", "1"}, {"tile", "64B"}, {"homes", "blocks"}}, "/metrics/ops", 120},
    {"syscalls", {{"tasks", "30"}, {"rounds", "3"}, {"blockers", "0.3"}}, "/result/calls", 27},
    {"tenants",
     {{"duration", "200us"},
      {"warmup", "0"},
      {"long.load", "0.1"},
      {"long.mean", "20us"},
      {"batch.task", "20us"},
      {"drain", "100s"}},
     "/metrics/unfinished",
     0},
    {"timers", {{"tasks", "10"}, {"rounds", "5"}, {"sleep", "300us"}}, "/result/sleeps", 50},
    {"tree", {{"depth", "8"}, {"grain", "1us"}}, "/result/leaves", 256},
    {"uts", {{"tree", "binomial"}, {"b", "50"}, {"q", "0"}}, "/result/nodes", 51},
    {"uts", {{"tree", "hybrid"}, {"b", "3"}, {"q", "0.2"}, {"seed", "19"}}, "/result/nodes", 677},
    {"yield", {{"tasks", "10"}, {"rounds", "50"}}, "/result/yields", 500},
};

class EveryWorkload : public testing::TestWithParam<const char*> {};

void expect_right_answers(const std::string& policy, const std::string& machine, int procs) {
  for (const Case& small : small_cases) {
    const Job job{small.workload, small.parameters, policy, machine, procs};
    SCOPED_TRACE(job.json());
    const Answer record = run(job);
    EXPECT_EQ(record.number(small.path), small.value);
    for (const char* metric : {"wall_ns", "peak_rss_bytes"}) EXPECT_GT(record.metric(metric), 0);
  }
}

TEST_P(EveryWorkload, IsRightNatively) {
  for (const int procs : {1, 2, 4, 8}) expect_right_answers(GetParam(), "native", procs);
}

TEST_P(EveryWorkload, IsRightWhenSimulated) {
  SKIP_WITHOUT_SIMULATOR();
  for (const int procs : {1, 3, 64}) expect_right_answers(GetParam(), "xeon-2s", procs);
}

TEST_P(EveryWorkload, GivesTheSameSimulatedRecordInAnyProcess) {
  SKIP_WITHOUT_SIMULATOR();
  const auto reproducible_part = [](const Answer& record) {
    EXPECT_EQ(record.exit_status, 0);
    return record.line.substr(0, record.line.find("\"environment\""));
  };
  // This moves every allocation, and fills it with rubbish.
  const std::string other_heap = "MALLOC_MMAP_THRESHOLD_=512 MALLOC_PERTURB_=85";
  for (const Case& small : small_cases) {
    const std::string job = Job{small.workload, small.parameters, GetParam(), "epyc-2s", 12}.json();
    EXPECT_EQ(reproducible_part(ask("sim", job)), reproducible_part(ask("sim", job, other_heap)));
  }
}

INSTANTIATE_TEST_SUITE_P(Presets, EveryWorkload,
                         testing::Values("gmp", "gm", "global", "numa", "partitioned"),
                         [](const auto& info) { return std::string(info.param); });

TEST(Workloads, EachHasASmallCase) {
  const Answer list = ask("native", R"({"command": "list"})");
  std::set<std::string> listed;
  for (std::string name;
       !(name = list.text("/workloads/" + std::to_string(listed.size()) + "/name")).empty();) {
    listed.insert(name);
  }
  std::set<std::string> covered;
  for (const Case& small : small_cases) covered.insert(small.workload);
  EXPECT_EQ(listed, covered);
}

TEST(Workloads, AMillionGsFitTheirMemoryBudget) {
  if (GMPLAB_SANITIZED) GTEST_SKIP() << "a sanitizer adds memory of its own";
  if (sysconf(_SC_PAGESIZE) != 4096) GTEST_SKIP() << "a parked G needs a page, and these are large";
  if (sysconf(_SC_PHYS_PAGES) < (7LL << 30) / 4096) GTEST_SKIP() << "it needs 5 GiB of memory";
  const Answer record = run({"park", {{"tasks", "1e6"}}});
  EXPECT_LE(record.metric("parked_g_bytes"), 5 * 1024);
  EXPECT_LE(record.metric("queued_g_bytes"), 200);
  // A parked G has touched a page, and a queued one holds its closure.
  EXPECT_GE(record.metric("parked_g_bytes"), 4096);
  EXPECT_GE(record.metric("queued_g_bytes"), 80);
  EXPECT_GE(record.metric("peak_rss_bytes"), 4096e6);
}

TEST(Workloads, TheThreadsOfManyPsAreNotCountedAsQueuedGs) {
  SKIP_WITHOUT_SIMULATOR();
  const auto queued = [](const char* policy, int procs) {
    return run({"park", {{"tasks", "1e4"}}, policy, "xeon-2s", procs}).metric("queued_g_bytes");
  };
  const double alone = queued("gmp", 1);
  for (const char* policy : {"gmp", "global", "partitioned"}) {
    EXPECT_NEAR(queued(policy, 128), alone, 0.02 * alone) << policy;
  }
}

TEST(Workloads, ParkKeepsItsHeldPsFromBeingHandedToNewThreads) {
  SKIP_WITHOUT_SIMULATOR();
  const Answer record = run({"park", {{"tasks", "1e5"}}, "fast", "xeon-2s", 2});
  EXPECT_EQ(record.number("/counters/forced_handoffs"), 0);
}

// The study uts runs both under every preset.
TEST(Workloads, UtsGivesThePublishedCounts) {
  if (GMPLAB_SANITIZED) GTEST_SKIP() << "four million Gs take too long under a sanitizer";
  EXPECT_EQ(run({"uts", {{"tree", "T1"}}, "gmp"}).text("/result"),
            R"({"depth":10,"leaves":3305118,"nodes":4130071})");
  EXPECT_EQ(run({"uts", {{"tree", "T3"}}, "numa"}).text("/result"),
            R"({"depth":1572,"leaves":3599034,"nodes":4112897})");
}

TEST(Workloads, StencilKeepsItsTilesOnTheirNodesOnlyUnderNuma) {
  SKIP_WITHOUT_SIMULATOR();
  const auto remote_share = [](const char* policy) {
    const Answer record =
        run({"stencil", {{"tile", "16KiB"}, {"homes", "blocks"}}, policy, "xeon-2s", 64});
    const double lines = record.metric("ops") * 16 * 1024 / 64;
    return record.number("/counters/machine_touched_remote_cache") / lines;
  };
  EXPECT_LT(remote_share("numa"), 0.02);
  EXPECT_GT(remote_share("gmp"), 0.1);
}

TEST(Workloads, HogsShareFairlyOnlyWithPreemption) {
  SKIP_WITHOUT_SIMULATOR();
  Job job{"hog", {}, "global", "ideal"};
  EXPECT_GT(run(job).metric("fairness"), 0.95);
  job.settings = {{"preempt", "none"}};
  const Answer unfair = run(job);
  EXPECT_NEAR(unfair.metric("fairness"), 0.25, 0.01);
  EXPECT_EQ(unfair.metric("starved"), 6);
  EXPECT_GT(unfair.metric("lateness_max_ns"), 0.99e9);
}

TEST(Workloads, TreeTakesItsWorkOverItsPsOnAnIdealMachine) {
  SKIP_WITHOUT_SIMULATOR();
  const Answer record = run({"tree", {{"depth", "12"}, {"grain", "100us"}}, "gmp", "ideal", 16});
  EXPECT_EQ(record.metric("work_ns"), 4096 * 100e3);
  EXPECT_NEAR(record.metric("wall_ns") / (record.metric("work_ns") / 16), 1.01, 0.01);
}

}  // namespace
}  // namespace gmplab::test
