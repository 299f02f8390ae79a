#pragma once

#include <array>
#include <cstddef>
#include <span>

namespace gmplab::core {

/// Heap blocks of one size that an M keeps for `detail::Recycled`. Only its thread may use them.
class SpareBlocks {
 public:
  static constexpr std::size_t block_size = 72;

  SpareBlocks() = default;
  SpareBlocks(const SpareBlocks&) = delete;
  SpareBlocks& operator=(const SpareBlocks&) = delete;
  ~SpareBlocks() {
    for (void* block : std::span(blocks_).first(count_)) ::operator delete(block);
  }

  /// Null if there is none.
  void* take() { return count_ > 0 ? blocks_[--count_] : nullptr; }
  /// False if there is no room.
  bool keep(void* block) {
    if (count_ == blocks_.size()) return false;
    blocks_[count_++] = block;
    return true;
  }

 private:
  std::size_t count_ = 0;
  std::array<void*, 64> blocks_;
};

}  // namespace gmplab::core
