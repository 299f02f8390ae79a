#include "scheduler/state/spare_blocks.hpp"

#include <algorithm>
#include <gmplab/detail/recycled.hpp>

#include "scheduler/state/m.hpp"

namespace gmplab::detail {
namespace {

using core::SpareBlocks;

/// Null if the caller is no M, or a block is too small.
SpareBlocks* spares_for(std::size_t size) {
  core::M* m = core::current_m();
  return m != nullptr && size <= SpareBlocks::block_size ? &m->blocks : nullptr;
}

}  // namespace

void* Recycled::operator new(std::size_t size) {
  SpareBlocks* spares = spares_for(size);
  void* block = spares != nullptr ? spares->take() : nullptr;
  return block != nullptr ? block : ::operator new(std::max(size, SpareBlocks::block_size));
}

void Recycled::operator delete(void* memory, std::size_t size) noexcept {
  SpareBlocks* spares = spares_for(size);
  if (spares == nullptr || !spares->keep(memory)) ::operator delete(memory);
}

}  // namespace gmplab::detail
