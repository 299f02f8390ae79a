#include "platform/sim/memory/line_table.hpp"

#include <memory>
#include <utility>

namespace gmplab::sim {

void LineTable::forget(const void* start, std::size_t bytes) {
  if (bytes == 0) return;
  const std::uintptr_t first = number_of(start);
  const std::uintptr_t end = end_of(start, bytes);
  for (auto key = keys_.lower_bound(first / block_size);
       key != keys_.end() && *key * block_size < end; ++key) {
    Block& block = slot_for(*key);
    const std::uintptr_t base = *key * block_size;
    for (auto number = std::max(first, base); number < std::min(end, base + block_size); ++number) {
      renew(Entry(block, number), Line::nobody);
    }
  }
}

/// Like `slot_for`, but it moves nothing.
LineTable::Block& LineTable::probe(std::uintptr_t key) {
  std::size_t slot = home_of(key);
  while (blocks_[slot].key != key && blocks_[slot].key != 0) {
    slot = (slot + probe_step) & (blocks_.size() - 1);
  }
  return blocks_[slot];
}

/// Swaps the key's block into its first slot, so that the next look-up takes one probe. The block
/// that was there can still be found, since no slot between the two is free.
[[gnu::noinline]] LineTable::Block& LineTable::bring_home(std::uintptr_t key) {
  Block& found = probe(key);
  if (found.key == 0) return found;
  Block& home = blocks_[home_of(key)];
  std::swap(found, home);
  return home;
}

/// Shelves the block's open lines, and returns the place of the `Lines` that this frees. Returns 0
/// if one of them is still in use.
std::uint32_t LineTable::shelve(std::uintptr_t key) {
  Block& block = probe(key);
  for (std::uintptr_t number = 0; number < block_size; ++number) {
    const Entry entry(block, number);
    if (entry.holder() != is_open) continue;
    if (!line_of(entry).is_quiet(now_)) return 0;
    entry.holder() = shelved(line_of(entry).owner);
  }
  return std::exchange(block.lines, 0);
}

[[gnu::noinline]] void LineTable::add_lines(Block& block) {
  block.lines = shelve(std::exchange(recent_[oldest_], std::uintptr_t{block.key}));
  oldest_ = (oldest_ + 1) % recent_.size();
  if (block.lines != 0) return;

  block.lines = ++last_place_;
  if (block.lines / chunk_size == chunks_.size()) {
    chunks_.push_back(std::pmr::polymorphic_allocator<Lines>(&for_lines_).allocate(chunk_size));
  }
  std::construct_at(&chunks_.back()[block.lines % chunk_size]);
}

[[gnu::noinline]] LineTable::Block& LineTable::add(std::uintptr_t key) {
  if (keys_.size() >= blocks_.size() / 2) {
    --shift_;
    std::pmr::vector<Block> larger(2 * blocks_.size(), &pages_);
    for (const Block& block : std::exchange(blocks_, std::move(larger))) {
      if (block.key != 0) slot_for(block.key) = block;
    }
  }
  keys_.insert(key);
  Block& block = slot_for(key);
  block.key = key;
  return block;
}

}  // namespace gmplab::sim
