#include "platform/sim/memory/line_table.hpp"

#include <gtest/gtest.h>

#include <gmplab/random.hpp>
#include <map>

namespace gmplab::test {
namespace {

using sim::Block;

TEST(LineTable, KnowsWhatAMapWouldAsItGrowsAndDropsBlocks) {
  Random random(3);
  sim::LineTable table;
  std::map<std::uintptr_t, Block*> known;
  // Runs of neighbours, far apart. The table never follows an address.
  const auto any_address = [&] {
    return ((std::uintptr_t{1} + random.below(300)) << 30U) + random.below(40) * Block::bytes;
  };
  for (int step = 0; step < 50'000; ++step) {
    const std::uintptr_t address = any_address();
    const auto entry = known.find(address);
    ASSERT_EQ(table.find(address + random.below(Block::bytes)),
              entry != known.end() ? entry->second : nullptr);
    if (random.below(200) == 0) {
      const std::uintptr_t end = address + (Block::bytes << random.below(22));
      table.remove_between(address, end, [](sim::Line&, std::uintptr_t) {});
      known.erase(known.lower_bound(address), known.lower_bound(end));
    } else if (entry == known.end()) {
      Block& block = *(known[address] = &table.add(address));
      ASSERT_EQ(std::exchange(block.line_at(address).key, 7), sim::Line::no_key);
    }
  }
  EXPECT_GT(known.size(), 2'000);
}

}  // namespace
}  // namespace gmplab::test
