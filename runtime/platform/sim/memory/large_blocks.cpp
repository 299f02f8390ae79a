#include "platform/sim/memory/large_blocks.hpp"

#include <algorithm>
#include <bit>

#include "platform/sim/memory/heap.hpp"
#include "platform/sim/memory/host_heap.hpp"

namespace gmplab::sim {

LargeBlocks::~LargeBlocks() {
  for (const auto& [size, blocks] : kept_) {
    for (void* block : blocks) __real_free(block);
  }
}

void* LargeBlocks::allocate(std::size_t bytes) {
  const std::size_t step = std::max(AddressSpace::page_size, std::bit_floor(bytes) / 8);
  const std::size_t size = (bytes + step - 1) / step * step;
  void* block = nullptr;
  if (std::vector<void*>& kept = kept_[size]; kept.empty()) {
    block = __real_aligned_alloc(AddressSpace::page_size, size + host_heap::gap);
    if (block == nullptr) return nullptr;
    memory_.add_range(block, size, AddressSpace::Kind::fresh);
  } else {
    block = kept.back();
    kept.pop_back();
  }
  in_use_[block] = size;
  return block;
}

std::size_t LargeBlocks::size_of(void* block) const {
  const auto found = in_use_.find(block);
  return found != in_use_.end() ? found->second : 0;
}

void LargeBlocks::release(void* block) {
  const std::size_t size = in_use_.extract(block).mapped();
  if (size <= Heap::largest_kept) return kept_[size].push_back(block);
  memory_.remove_range(block);
  __real_free(block);
}

}  // namespace gmplab::sim
