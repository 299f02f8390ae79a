#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <gmplab/platform/memory.hpp>
#include <gmplab/random.hpp>
#include <memory>
#include <numeric>
#include <optional>
#include <thread>
#include <vector>

#include "runtime/platform/sim/bare_machine.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;
using platform::Access;

// On epyc-2s, CPU 0 has these neighbours.
constexpr int sibling = 96;
constexpr int same_cache = 1;
constexpr int same_node = 8;
constexpr int remote = 48;
// With free code, the times are those of the memory alone.
const Overrides steady{{"machine.latency.jitter", "0"}, {"machine.code", "free"}};
const BareMachine epyc{.name = "epyc-2s", .settings = steady};

/// Moves to `cpu`, and times the action there.
std::int64_t time_on(int cpu, const std::function<void()>& action) {
  platform::bind({cpu});
  return time_of(action);
}

TEST(SimulatedAtomics, AreAsSmallAsNativeOnesAndWorkOutsideARun) {
  static_assert(sizeof(platform::Atomic<std::uint32_t>) == 4);
  static_assert(sizeof(platform::Atomic<bool>) == 1);
  static constinit Word count{5};
  count.store(0, std::memory_order_relaxed);
  const auto add = [] {
    for (int round = 0; round < 10'000; ++round) count.fetch_add(1);
  };
  std::thread other(add);
  add();
  other.join();
  EXPECT_EQ(count.load(), 20'000U);
}

TEST(SimulatedCaches, PassingALineTakesThePublishedLatency) {
  for (const auto& [cpu, latency] :
       std::map<int, int>{{sibling, 10}, {same_cache, 23}, {same_node, 107}, {remote, 197}}) {
    epyc.run([cpu = cpu, latency = latency] {
      Word word;
      EXPECT_EQ(time_on(cpu, [&] { word.fetch_add(1); }), latency);
      EXPECT_EQ(time_of([&] { word.fetch_add(1); }), 6);
      EXPECT_EQ(time_of([&] { word.load(); }), 1);
    });
  }
}

TEST(SimulatedCaches, JitterSpreadsTheLatencyAndKeepsItsMean) {
  BareMachine{.name = "epyc-2s", .settings = {{"machine.code", "free"}}}.run([] {
    Word word;
    std::vector<std::int64_t> times(2'000);
    for (std::size_t pass = 0; pass < times.size(); ++pass) {
      times[pass] = time_on(pass % 2 == 0 ? remote : 0, [&] { word.fetch_add(1); });
    }
    EXPECT_EQ(std::ranges::min(times), 197 - 38);
    EXPECT_EQ(std::ranges::max(times), 197 + 38);
    EXPECT_NEAR(std::reduce(times.begin(), times.end()) / 2'000.0, 197, 2);
  });
}

TEST(SimulatedCaches, AReadComesFromTheNearestCopyAndAWriteWaitsForTheFarthest) {
  epyc.run([] {
    Word word;
    EXPECT_GT(time_on(remote, [&] { word.load(); }), 190);
    EXPECT_LT(time_on(remote + 1, [&] { word.load(); }), 23);
    EXPECT_EQ(time_on(0, [&] { word.load(); }), 1);
    EXPECT_EQ(time_of([&] { word.fetch_add(1); }), 197);
    EXPECT_GT(time_on(remote + 1, [&] { word.load(); }), 190);
  });
}

TEST(SimulatedCaches, APlainStoreDoesNotWaitForItsLineButTheNextBarrierDoes) {
  epyc.run([] {
    Word word;
    EXPECT_EQ(time_on(remote, [&] { word.store(1, std::memory_order_release); }), 1);
    EXPECT_GT(time_of([] { platform::fence(); }), 100);
    EXPECT_EQ(time_of([] { platform::fence(); }), 6);
  });
}

TEST(SimulatedCaches, WritesToOneLineQueueUpAndWritesToSeparateLinesDoNot) {
  struct alignas(platform::cache_line) Line {
    std::array<platform::Atomic<std::uint32_t>, 16> words;
  };
  const auto slowest = [](bool shared) {
    std::int64_t time = 0;
    BareMachine{.name = "graviton3", .settings = steady}.run([&] {
      std::array<Line, 16> lines;
      for (Line& line : lines) line.words[0].store(0);
      const Time start = Clock::now() + 1ms;
      Crew crew;
      for (int index = 0; index < 16; ++index) {
        crew.add({index + 1}, [&, index] {
          platform::wait_until(start, true);
          const auto took = time_of([&] { lines[shared ? 0 : index].words[index].fetch_add(1); });
          time = std::max(time, took);
        });
      }
    });
    return time;
  };
  EXPECT_EQ(slowest(false), 46);
  EXPECT_EQ(slowest(true), 16 * 46);
}

TEST(SimulatedCaches, ReadersOfAWrittenLineAreServedOneAfterAnother) {
  const auto slowest = [](int readers) {
    std::int64_t time = 0;
    BareMachine{.name = "graviton3", .settings = steady}.run([&] {
      Word word;
      const Time start = Clock::now() + 1ms;
      Crew crew;
      for (int cpu = 1; cpu <= readers; ++cpu) {
        crew.add({cpu}, [&] {
          platform::wait_until(start, true);
          const auto took = time_of([&] { word.load(); });
          time = std::max(time, took);
        });
      }
    });
    return time;
  };
  EXPECT_EQ(slowest(17) - slowest(1), 16 * (46 - 6) / 2);
}

TEST(SimulatedCaches, ALineKeepsItsStateWhileTheTableGrows) {
  epyc.run([] {
    constexpr std::size_t size = 8 << 20;
    std::byte* const pages = platform::map_region(size, 0);
    Word word;
    Crew crew;
    crew.add({remote}, [&] { platform::spin_while(word, 0, never); });
    platform::sleep(1ms);
    time_on(same_node, [&] { platform::touch(pages, size, Access::write); });
    EXPECT_EQ(time_on(0, [&] { word.fetch_add(1); }), 197);
    platform::unmap_region(pages, size);
  });
}

TEST(SimulatedPageFaults, FetchTheKernelsLinesFromTheCpuThatHadTheLast) {
  epyc.run([] {
    std::byte* const data = platform::map_region(1 << 20, -1);
    std::size_t offset = 0;
    const auto page = [&] { platform::touch(data + (offset += 4096), 1, Access::write); };
    const auto guard = [] { platform::charge(platform::Cost::guard); };
    EXPECT_EQ(time_on(0, page), 1'001);
    EXPECT_EQ(time_on(0, guard), 2'000);
    EXPECT_EQ(time_on(remote, page), 1'001 + 8 * (197 - 6));
    EXPECT_EQ(time_on(remote + 1, guard), 2'000 + 8 * (23 - 6));
    platform::unmap_region(data, 1 << 20);
  });
}

TEST(SimulatedRegions, LinesThatManyCoresOnlyReadStayInAllTheirCaches) {
  epyc.run([] {
    constexpr std::size_t size = 64 << 10;
    std::byte* data = platform::map_region(size, -1);
    const auto read = [&] { platform::touch(data, size, Access::read); };
    const auto lines = static_cast<std::int64_t>(size / platform::cache_line);
    for (const int cpu : {0, same_cache, same_node, remote}) EXPECT_GT(time_on(cpu, read), lines);
    for (const int cpu : {0, same_cache, same_node, remote}) EXPECT_EQ(time_on(cpu, read), lines);
    time_on(0, [&] { platform::touch(data, size, Access::write); });
    EXPECT_GT(time_on(remote, read), 10 * lines);
    platform::unmap_region(data, size);
  });
}

TEST(SimulatedRegions, CostByWhereTheyWereLastUsed) {
  epyc.run([] {
    constexpr std::size_t size = 64 << 10;
    std::byte* data = platform::map_region(size, -1);
    const auto touch = [&] { platform::touch(data, size, Access::write); };
    const auto before = platform::resident_memory();
    const auto fresh = time_on(0, touch);
    EXPECT_EQ(platform::resident_memory() - before, size);
    const auto warm = time_on(0, touch);
    EXPECT_EQ(warm, size / platform::cache_line);
    EXPECT_EQ(fresh - warm, 16 * 1000);
    const auto near = time_on(same_cache, touch);
    const auto far = time_on(same_node, touch);
    EXPECT_LT(warm, near);
    EXPECT_LT(near, far);
    EXPECT_LT(far, time_on(remote, touch));
    platform::unmap_region(data, size);
    EXPECT_EQ(platform::resident_memory(), before);
  });
}

TEST(SimulatedRegions, NoCacheHoldsMoreThanItsSize) {
  constexpr std::size_t tile = 16 << 10;
  constexpr std::size_t rounds = 40;
  const auto share_from_memory = [](const char* cache, std::size_t tiles) {
    Overrides sizes{{"machine.memory.private_cache", "0B"}, {"machine.memory.shared_cache", "0B"}};
    sizes[cache] = "256KiB";
    auto counters = BareMachine{.settings = sizes}.run([&] {
      std::byte* data = platform::map_region(tiles * tile, -1);
      Random random(1);
      for (std::size_t step = 0; step < rounds * tiles; ++step) {
        platform::touch(data + random.below(static_cast<int>(tiles)) * tile, tile, Access::read);
      }
      platform::unmap_region(data, tiles * tile);
    });
    return static_cast<double>(counters["machine_touched_memory"] * platform::cache_line) /
           static_cast<double>(rounds * tiles * tile);
  };
  for (const char* cache : {"machine.memory.private_cache", "machine.memory.shared_cache"}) {
    // Eviction is not strictly by age, so a cache begins to lose lines when it is half full.
    EXPECT_EQ(share_from_memory(cache, 7), 0);
    EXPECT_LT(share_from_memory(cache, 15), 0.2);
    EXPECT_NEAR(share_from_memory(cache, 32), 0.5, 0.06);
  }
}

TEST(SimulatedRegions, ComeFromTheirHomeOnceTheCachesHaveDroppedThem) {
  constexpr std::size_t size = 1 << 20;
  const auto second_pass = [](int node, int first_toucher) {
    const BareMachine small{.name = "epyc-2s",
                            .settings = {{"machine.memory.private_cache", "16KiB"},
                                         {"machine.memory.shared_cache", "64KiB"}}};
    return small.run([&] {
      std::byte* data = platform::map_region(size, node);
      time_on(first_toucher, [&] { platform::touch(data, size, Access::write); });
      time_on(0, [&] { platform::touch(data, size / 2, Access::read); });
      platform::unmap_region(data, size);
    });
  };
  constexpr std::size_t lines = size / 2 / platform::cache_line;
  EXPECT_EQ(second_pass(-1, 0)["machine_touched_memory"], lines);
  EXPECT_EQ(second_pass(-1, remote)["machine_touched_remote_memory"], lines);
  EXPECT_EQ(second_pass(0, remote)["machine_touched_memory"], lines);
  EXPECT_EQ(second_pass(1, 0)["machine_touched_remote_memory"], lines);
}

}  // namespace
}  // namespace gmplab::test
