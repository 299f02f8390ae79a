#pragma once

#include <cstddef>
#include <map>
#include <unordered_map>
#include <vector>

#include "platform/sim/memory/memory.hpp"

namespace gmplab::sim {

/// What `malloc` gives a simulated program for a large request. Each block is a range of fresh
/// pages. It comes from the C library and not from `Heap`, since that library may free it.
class LargeBlocks {
 public:
  static constexpr std::size_t smallest = 4 * AddressSpace::page_size;

  explicit LargeBlocks(Memory& memory) : memory_(memory) {}
  LargeBlocks(const LargeBlocks&) = delete;
  LargeBlocks& operator=(const LargeBlocks&) = delete;
  ~LargeBlocks();

  /// Null if the host has no memory.
  void* allocate(std::size_t bytes);
  /// 0 for anything but a block that is in use.
  std::size_t size_of(void* block) const;
  /// Like glibc, it keeps all but the largest blocks for the next request of their size.
  void release(void* block);

 private:
  Memory& memory_;
  std::unordered_map<void*, std::size_t> in_use_;
  std::map<std::size_t, std::vector<void*>> kept_;  // By size.
};

}  // namespace gmplab::sim
