#include "platform/sim/memory/line_table.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <gmplab/random.hpp>
#include <map>
#include <set>
#include <vector>

namespace gmplab::test {
namespace {

/// Runs of neighbours among scattered lines. The table never follows an address.
std::vector<const void*> addresses(Random& random) {
  std::vector<const void*> all;
  for (int run = 0; run < 200; ++run) {
    const std::uintptr_t first = (random.next() % (1U << 30U) + 1) * 4096;
    const int length = random.below(2) == 0 ? 1 : random.below(100);
    for (int i = 0; i < length; ++i) {
      all.push_back(std::bit_cast<const void*>(first + i * 7 * platform::cache_line));
    }
  }
  return all;
}

TEST(LineTable, KnowsWhatAMapWouldHoweverItMovesBlocksAndReusesLines) {
  struct Known {
    int owner = sim::Line::nobody;
    sim::Tick free_at = 0;
    const sim::Line* in_flight = nullptr;
  };
  Random random(1);
  sim::Tick now = 0;
  sim::LineTable table(now);
  const std::vector<const void*> all = addresses(random);
  std::map<const void*, Known> known;

  for (; now < 100'000; ++now) {
    const void* address = all[random.below(static_cast<int>(all.size()))];
    Known& expected = known[address];
    if (expected.owner != sim::Line::nobody) {
      ASSERT_FALSE(table.at(address).is_private_to(expected.owner));
    }
    if (expected.owner != sim::Line::nobody && random.below(10) == 0) {
      expected.owner = random.below(1024);
      expected.free_at = 0;
      table.renew(table.at(address), expected.owner);
      continue;
    }
    sim::Line& line = table.open(table.at(address));
    ASSERT_EQ(line.owner, expected.owner);
    ASSERT_EQ(std::max(line.free_at, now), std::max(expected.free_at, now));
    ASSERT_EQ(line.in_flight > 0 ? &line : nullptr, expected.in_flight);

    const bool lasts = random.below(200) == 0;
    expected = {random.below(1024), now + random.below(66), lasts ? &line : nullptr};
    line.renew(expected.owner);
    line.free_at = expected.free_at;
    line.in_flight = lasts ? 1 : 0;
  }
}

TEST(LineTable, LinesThatAreOpenedOnceShareAFewRecords) {
  const sim::Tick now = 0;
  sim::LineTable table(now);
  std::set<const sim::Line*> used;
  for (std::uintptr_t page = 1; page <= 10'000; ++page) {
    used.insert(&table.open(table.at(std::bit_cast<const void*>(page * 81 * 4096))));
  }
  EXPECT_LT(used.size(), 1'000);
}

}  // namespace
}  // namespace gmplab::test
