#include "gc/roots.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

namespace gmplab::gc {

RootSlot& RootTable::add(Cache& cache, const void* object) {
  for (;; ++cache.taken_this_lap) {
    if (cache.next == cache.blocks.size() * Block::size) end_lap(cache);
    RootSlot& slot = cache.blocks[cache.next / Block::size]->slots[cache.next % Block::size];
    ++cache.next;
    if (slot.holders.load(std::memory_order_acquire) != 0) continue;
    slot.object.store(object, std::memory_order_release);
    slot.holders.store(1, std::memory_order_release);
    return slot;
  }
}

/// Doubles the P's blocks if half their slots were taken, so a search takes two looks on average.
void RootTable::end_lap(Cache& cache) {
  if (2 * std::exchange(cache.taken_this_lap, 0) < cache.next) {
    cache.next = 0;
    return;
  }
  for (std::size_t n = std::max<std::size_t>(cache.blocks.size(), 1); n > 0; --n) {
    auto block = std::make_unique<Block>();
    const std::lock_guard held(lock_);
    cache.blocks.push_back(blocks_.emplace_back(std::move(block)).get());
  }
}

std::size_t RootTable::blocks() {
  const std::lock_guard held(lock_);
  return blocks_.size();
}

const RootTable::Block& RootTable::block(std::size_t index) {
  const std::lock_guard held(lock_);
  return *blocks_[index];
}

}  // namespace gmplab::gc
