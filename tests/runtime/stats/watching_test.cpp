// The time split and the trace on real threads. The tests on simulated machines have the values.

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "runtime/every_preset.hpp"
#include "runtime/holding.hpp"
#include "runtime/scratch_folder.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;

class Watching : public EveryPreset {
 protected:
  static void do_everything() {
    Mutex mutex;
    go_and_wait(300, [&](int i) {
      if (i % 3 == 0) yield();
      if (i % 31 == 0) blocking([] { block_thread(200us); });
      if (i % 37 == 0) sleep_for(50us);
      const std::lock_guard held(mutex);
      work(1us);
    });
  }

  static void expect_a_whole_split(const Stats& stats) {
    Duration sum{0};
    for (const auto& [activity, time] : stats.time_split) {
      EXPECT_GE(time, 0ns) << activity;
      sum += time;
    }
    EXPECT_EQ(sum, procs() * stats.wall);
    EXPECT_GT(stats.time_split.at("scheduling"), 0ns);
  }
};
GMPLAB_TEST_EVERY_PRESET(Watching);

TEST_P(Watching, ASampledSplitAddsUpAndCannotKnowWhetherWorkWaited) {
  const Stats stats = run(do_everything);
  expect_a_whole_split(stats);
  EXPECT_GT(stats.time_samples, 0);
  EXPECT_FALSE(stats.idle_with_work);
}

TEST(TraceFile, ReplacesAnEarlierTraceAndNothingElse) {
  const ScratchFolder folder;
  const auto trace_to = [&](const std::string& name) {
    run({.procs = 1, .settings = {{"trace.file", folder.path() + "/" + name}}}, [] {});
  };
  trace_to("trace.json");
  EXPECT_NO_THROW(trace_to("trace.json"));
  folder.write("notes.json", "{}");
  EXPECT_THROW(trace_to("notes.json"), BadInput);
  EXPECT_EQ(std::filesystem::file_size(folder.path() + "/notes.json"), 2);
}

TEST_P(Watching, ATracedRunIsTimedWholeAndFlagged) {
  const ScratchFolder folder;
  const std::string file = folder.path() + "/trace.json";
  const Stats stats = run(do_everything, {{"trace.file", file}, {"trace.events", "100000"}});
  expect_a_whole_split(stats);
  EXPECT_EQ(stats.time_samples, 0);
  EXPECT_TRUE(stats.idle_with_work);
  EXPECT_EQ(std::ranges::count(stats.flags, "traced"), 1);
  EXPECT_GT(stats.counters.at("trace_events"), 4 * stats.counters.at("dispatches"));
  EXPECT_GT(std::filesystem::file_size(file), 50 * stats.counters.at("dispatches"));
}

}  // namespace
}  // namespace gmplab::test
