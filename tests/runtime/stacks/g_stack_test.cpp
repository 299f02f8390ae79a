// The stacks of real Gs: their guards, and what is said when one is overrun.

#include <gmock/gmock.h>
#include <sys/auxv.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>
#include <iostream>

#include "platform/linux/mapping.hpp"
#include "runtime/change_thread.hpp"
#include "runtime/every_preset.hpp"
#include "runtime/holding.hpp"
#include "runtime/process.hpp"
#include "runtime/stacks/recurse.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kib = 1024;

void recurse_endlessly() { recurse(SIZE_MAX); }

/// Goes by addresses, since a sanitizer makes each level larger.
[[gnu::noinline]] void recurse_down_to(std::uintptr_t lowest) {
  std::array<volatile char, 256> frame;
  for (volatile char& byte : frame) byte = 1;
  if (reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) > lowest)
    recurse_down_to(lowest);
  frame.back() = 0;
}

/// Past the end of a stack of 128 KiB, but not as far as the stack below it.
void overflow_a_little() {
  recurse_down_to(reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - 132 * kib);
}

/// Writes only to its lowest byte, which lies beyond both the stack and the guard.
[[gnu::noinline]] void enter_huge_frame() {
  std::array<char, 512 * kib> frame;
  char* volatile lowest = frame.data();
  *lowest = 1;
}

class GStack : public EveryPreset {};
GMPLAB_TEST_EVERY_PRESET(GStack);

TEST_P(GStack, OptsOutOfHugePages) {
  if (!std::ifstream("/sys/kernel/mm/transparent_hugepage/enabled")) {
    GTEST_SKIP() << "this kernel has no huge pages";
  }
  run([] {
    const void* frame = __builtin_frame_address(0);
    const std::vector<Mapped> all = mappings();
    const auto arena = std::find_if(all.begin(), all.end(),
                                    [&](const Mapped& mapped) { return mapped.holds(frame); });
    ASSERT_NE(arena, all.end());
    EXPECT_TRUE(arena->has("nh")) << arena->flags;
  });
}

TEST_P(GStack, EveryMHasASignalStackThatHoldsThisCpusRegisters) {
  run([] {
    go_and_wait(procs(), [](int /*index*/) {
      stack_t before{};
      stack_t after{};
      sigaltstack(nullptr, &before);
      change_thread();
      sigaltstack(nullptr, &after);
      EXPECT_NE(before.ss_sp, after.ss_sp);
      EXPECT_GT(std::min(before.ss_size, after.ss_size), getauxval(AT_MINSIGSTKSZ) + 64 * kib);
    });
  });
}

TEST(GStackSize, IsSetForARunOrForOneG) {
  const auto deep = [] { EXPECT_EQ(recurse(1000), 1000); };
  run({.procs = 1, .settings = {{"stack.size", "2MiB"}}}, deep);
  run({.procs = 1}, [&] {
    WaitGroup running(1);
    go({.stack_size = 2048 * kib}, [&] {
      deep();
      running.done();
    });
    running.wait();
  });
}

TEST(GStackMemory, GoesBackToTheKernelSomeTimeAfterItsGHasEnded) {
  std::byte* page = nullptr;
  const auto note_page = [&](int /*index*/) {
    page = static_cast<std::byte*>(__builtin_frame_address(0));
    page -= reinterpret_cast<std::uintptr_t>(page) % platform::page_size();
  };
  const auto root = [&] {
    go_and_wait(1, note_page);
    EXPECT_TRUE(is_resident(page));
    for (int look = 0; look < 600 && is_resident(page); ++look) sleep_for(100ms);
    EXPECT_FALSE(is_resident(page));
  };
  // This preset gives sysmon nothing else to do.
  const Stats stats = run({.policy = "gm", .procs = 1, .settings = {{"stack.cache", "0"}}}, root);
  EXPECT_EQ(stats.counters.at("stacks_trimmed"), 1U);
}

class GStackDeathTest : public EveryPreset {
 protected:
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  /// Runs `fault` in a G of its own, which first says who it is and moves to another thread.
  static void run_faulty(void (*fault)(), const std::string& guard = "auto") {
    const auto faulty = [fault] {
      std::cerr << "the culprit is G " << current_g_id() << "\n";
      change_thread();
      fault();
    };
    const auto root = [&] {
      go(faulty, {"faulty.cpp", 7});
      Chan<int>().recv();
    };
    run(root, {{"stack.size", "128KiB"}, {"stack.guard", guard}});
  }
};
GMPLAB_TEST_EVERY_PRESET(GStackDeathTest);

MATCHER(reports_its_overflow, "") {
  const std::size_t id = arg.find_first_of("0123456789", arg.find("the culprit is G"));
  if (id == std::string::npos) return false;
  return arg.find("stack overflow in G " + std::to_string(std::stoull(arg.substr(id))) +
                  ", spawned at faulty.cpp:7. Its stack is 128KiB; raise the setting stack.size") !=
         std::string::npos;
}

TEST_P(GStackDeathTest, EndlessRecursionNamesTheGItsStackAndTheSetting) {
  EXPECT_DEATH(run_faulty(recurse_endlessly), reports_its_overflow());
  EXPECT_DEATH(run_faulty(recurse_endlessly, "mprotect"), reports_its_overflow());
  EXPECT_DEATH(run_faulty([] { blocking(recurse_endlessly); }), reports_its_overflow());
}

TEST_P(GStackDeathTest, OneFrameLargerThanTheGuardIsAnOverflow) {
  EXPECT_DEATH(run_faulty(enter_huge_frame), reports_its_overflow());
}

TEST_P(GStackDeathTest, ACanaryReportsAtTheNextSwitch) {
  EXPECT_DEATH(run_faulty(overflow_a_little, "canary"), reports_its_overflow());
}

TEST_P(GStackDeathTest, ANullPointerIsNotCalledAnOverflow) {
  const auto write_to_null = [] {
    volatile int* volatile nowhere = nullptr;
    *nowhere = 1;
  };
  // A sanitizer's own handler reports the fault, and exits.
  const auto crashed = [](int status) {
    return sanitized ? status != 0 : testing::KilledBySignal(SIGSEGV)(status);
  };
  using testing::HasSubstr;
  EXPECT_EXIT(run_faulty(write_to_null), crashed,
              testing::AllOf(HasSubstr("the culprit"), testing::Not(HasSubstr("overflow"))));
}

}  // namespace
}  // namespace gmplab::test
