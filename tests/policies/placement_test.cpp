// Which CPUs each policy gives to the Ps, and whether the kernel agrees about the threads.

#include <gmock/gmock.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <cstdlib>
#include <iostream>

#include "platform/linux/affinity.hpp"
#include "platform/topology/load.hpp"
#include "policy/mix.hpp"
#include "runtime/change_thread.hpp"
#include "runtime/every_preset.hpp"
#include "runtime/holding.hpp"
#include "runtime/process.hpp"
#include "runtime/scratch_folder.hpp"

namespace gmplab::test {
namespace {

using testing::Contains;
using testing::Not;
using Sets = std::vector<CpuSet>;

Sets place(const Overrides& settings, const Topology& topology, const CpuSet& cpus, int procs) {
  return core::Mix(core::settle("gmp", settings, {}), procs, topology, cpus).placement;
}

/// Node 0 has the cores {0, 1} and {2, 3}; node 1 has {4, 5} and {6, 7}.
Sets place_on_two_nodes(const Overrides& settings, int procs, const char* cpus = "0-7") {
  return place(settings, platform::load_synthetic("numa:2 core:2 pu:2"), parse_cpu_set(cpus),
               procs);
}

TEST(PlacementPolicy, NonePinsNothing) {
  EXPECT_EQ(place_on_two_nodes({{"placement", "none"}}, 3), Sets{});
}

TEST(PlacementPolicy, CompactFillsANodesCoresThenTheNextThenSiblings) {
  EXPECT_EQ(place_on_two_nodes({{"placement", "compact"}}, 5), (Sets{{0}, {2}, {4}, {6}, {1}}));
  EXPECT_EQ(place_on_two_nodes({{"placement", "compact"}}, 3, "3,5"), (Sets{{3}, {5}, {3}}));
}

TEST(PlacementPolicy, ScatterTakesNodesInTurn) {
  EXPECT_EQ(place_on_two_nodes({{"placement", "scatter"}}, 5), (Sets{{0}, {4}, {2}, {6}, {1}}));
}

TEST(PlacementPolicy, NodeGivesEachPTheAllowedCpusOfOneNode) {
  const CpuSet first = {0, 1, 2};
  const CpuSet second = {4, 6};
  EXPECT_EQ(place_on_two_nodes({{"placement", "node"}}, 3, "0-2,4,6"),
            (Sets{first, first, second}));
  EXPECT_EQ(
      place_on_two_nodes({{"placement", "node"}, {"placement.fill", "scatter"}}, 3, "0-2,4,6"),
      (Sets{first, second, first}));
}

/// Asks the kernel, without the platform layer. Thread 0 is the caller.
CpuSet cpus_of(pid_t thread) {
  std::array<cpu_set_t, platform::cpu_number_limit / CPU_SETSIZE> mask{};
  EXPECT_EQ(sched_getaffinity(thread, sizeof mask, mask.data()), 0);
  CpuSet cpus;
  for (int cpu = 0; cpu < platform::cpu_number_limit; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

class Placement : public EveryPreset {
 protected:
  void TearDown() override { platform::bind(allowed_); }

  /// Passes the Ps from M to M. Each M must have its P's CPUs, and the record must say so.
  void expect_bindings(const std::string& placement) {
    const Overrides settings = {{"placement", placement}};
    Sets wanted = place(settings, platform::load_host(), allowed_, procs());
    wanted.resize(procs(), allowed_);

    std::vector<Atomic<bool>> used(procs());
    const auto wander = [&](int /*index*/) {
      for (int move = 0; move < 3; ++move) {
        change_thread();
        blocking([] { block_thread(std::chrono::microseconds(200)); });
        used[current_p()].store(true);
        EXPECT_EQ(cpus_of(0), wanted[current_p()]) << placement;
        EXPECT_EQ(cpus_of(sysmon_), allowed_) << placement;
      }
    };
    const Stats stats = run([&] { go_and_wait(2 * procs(), wander); }, settings);

    for (int p = 0; p < procs(); ++p) {
      if (!used[p].load() && stats.bindings.at(p).empty()) continue;
      EXPECT_EQ(stats.bindings.at(p), wanted[p]) << placement;
    }
    EXPECT_THAT(stats.flags, Not(Contains("binding_refused")));
    EXPECT_EQ(cpus_of(0), allowed_);
  }

  void expect_every_thread_on(int cpu, const Overrides& settings) const {
    const std::set<int> old = threads();
    const auto root = [&] {
      go_and_wait(procs(), [](int /*index*/) { change_thread(); });
      EXPECT_EQ(cpus_of(sysmon_), CpuSet{cpu});
      const std::set<int> ms = threads_but(old);
      EXPECT_GE(ms.size(), 2U);
      for (const int m : ms) EXPECT_EQ(cpus_of(m), CpuSet{cpu});
    };
    EXPECT_EQ(run(root, settings).cpus, CpuSet{cpu});
    EXPECT_EQ(resolve({.policy = preset(), .settings = settings}).procs, 1);
  }

  const CpuSet allowed_ = cpus_of(0);
  const pid_t sysmon_ = gettid();
};
GMPLAB_TEST_EVERY_PRESET(Placement);

TEST_P(Placement, AnMHasTheCpusOfItsPAndSysmonHasAll) {
  for (const char* name : {"none", "compact", "scatter", "node"}) expect_bindings(name);
}

TEST_P(Placement, NoThreadLeavesTheCallersAffinityMask) {
  platform::bind({allowed_.back()});
  expect_every_thread_on(allowed_.back(), {});
  EXPECT_THROW(resolve(config({{"cpus", std::to_string(allowed_.back() + 1)}})), BadInput);
}

TEST_P(Placement, NoThreadLeavesTheChosenCpusAndTheCallerGetsItsOwnBack) {
  expect_every_thread_on(allowed_.back(), {{"cpus", std::to_string(allowed_.back())}});
  EXPECT_EQ(cpus_of(0), allowed_);
}

TEST_P(Placement, MorePsThanCpusRunAndAreFlagged) {
  Atomic<int> ran;
  const auto root = [&] { go_and_wait(100, [&](int /*index*/) { ran.fetch_add(1); }); };
  const Stats stats = run(root, {{"cpus", std::to_string(allowed_.front())}});
  EXPECT_EQ(ran.load(), 100);
  EXPECT_EQ(std::count(stats.flags.begin(), stats.flags.end(), "oversubscribed"), procs() > 1);
}

/// These need a fresh process: hwloc looks at the host once, and a filter cannot be taken off.
class PlacementDeathTest : public Placement {
 protected:
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  static void in_a_fresh_process(const std::function<void()>& test) {
    const auto report_and_exit = [] {
      const auto& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
      for (int i = 0; i < result.total_part_count(); ++i) std::cerr << result.GetTestPartResult(i);
      std::exit(result.total_part_count());
    };
    EXPECT_EXIT((test(), report_and_exit()), testing::ExitedWithCode(0), "");
  }

  /// From now on every attempt to bind a thread does nothing, and gives this error or 0.
  static void disable_binding(unsigned error) {
    std::array<sock_filter, 4> steps = {
        {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sched_setaffinity, 0, 1),
         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
    const sock_fprog filter{steps.size(), steps.data()};
    ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L), 0);
    ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
  }
};
GMPLAB_TEST_EVERY_PRESET(PlacementDeathTest);

TEST_P(PlacementDeathTest, HwlocsVariablesCannotPassAnotherMachineOffAsThisOne) {
  const std::string one_cpu = R"(<topology version="2.0">
<object type="Machine" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1">
<object type="NUMANode" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1"/>
<object type="PU" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1"/>
</object>
</topology>)";
  const auto expect_this_host = [&](const char* variable, const std::string& value) {
    setenv(variable, value.c_str(), 1);
    EXPECT_EQ(platform::load_host().cpu_set(), allowed_);
    expect_bindings("compact");
    EXPECT_EQ(std::getenv(variable), value);
  };
  in_a_fresh_process([&] { expect_this_host("HWLOC_SYNTHETIC", "pu:1"); });
  in_a_fresh_process([&] {
    const ScratchFolder folder;
    const std::string file = folder.write("one.xml", one_cpu);
    ASSERT_EQ(platform::load_xml(file).cpu_set(), CpuSet{0});
    expect_this_host("HWLOC_XMLFILE", file);
  });
}

TEST_P(PlacementDeathTest, APinThatTheKernelIgnoresOrRefusesIsNeverClaimed) {
  if (allowed_.size() < 2) GTEST_SKIP() << "needs two CPUs";
  for (const unsigned error : {0, EPERM}) {
    in_a_fresh_process([&] {
      disable_binding(error);
      const Stats stats = run(change_thread, {{"placement", "compact"}});
      EXPECT_THAT(stats.flags, Contains("binding_refused"));
      EXPECT_THAT(stats.bindings, testing::Each(testing::AnyOf(allowed_, CpuSet{})));
    });
  }
}

}  // namespace
}  // namespace gmplab::test
