#include "platform/sim/memory/line_table.hpp"

#include <memory>
#include <utility>

namespace gmplab::sim {

// Every allocation in a run looks into this table, so it has to be whole whenever it allocates.

Block& LineTable::add(std::uintptr_t address) {
  if (spare_.empty()) {
    spare_.push_back(std::pmr::polymorphic_allocator<Block>(&for_blocks_).allocate(1));
  }
  if (used_slots_ >= slots_.size() / 4) grow();
  Slot& slot = slot_for(address / Block::bytes);
  if (slot.number == 0) ++used_slots_;
  slot = {address / Block::bytes, std::construct_at(spare_.back())};
  spare_.pop_back();
  return *slot.block;
}

bool LineTable::remove_between(std::uintptr_t start, std::uintptr_t end,
                               const std::function<void(Line&, std::uintptr_t)>& leaving) {
  // The slot keeps its number, since a search for another block may have to pass through it.
  const auto empty = [&](Slot& slot) {
    Block* const block = std::exchange(slot.block, nullptr);
    if (block == nullptr) return;
    for (std::size_t at = 0; at < Block::bytes; at += platform::cache_line) {
      leaving(block->line_at(at), slot.number * Block::bytes + at);
    }
    spare_.push_back(block);
  };
  const std::size_t spare_before = spare_.size();
  if ((end - start) / Block::bytes < slots_.size()) {
    for (; start < end; start += Block::bytes) empty(slot_for(start / Block::bytes));
  } else {
    for (Slot& slot : slots_) {
      if (slot.number >= start / Block::bytes && slot.number * Block::bytes < end) empty(slot);
    }
  }
  return spare_.size() > spare_before;
}

void LineTable::grow() {
  std::pmr::vector<Slot> old(2 * slots_.size(), &pages_);
  old.swap(slots_);
  first_slot_ = slots_.data();
  --shift_;
  for (const Slot& slot : old) {
    if (slot.number != 0) slot_for(slot.number) = slot;
  }
}

}  // namespace gmplab::sim
