#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "platform/linux/mapping.hpp"

namespace gmplab::core {

/// Address space for stacks, reserved a large piece at a time and freed all at once.
class Arenas {
 public:
  explicit Arenas(std::size_t arena_size) : arena_size_(arena_size) {}
  Arenas(const Arenas&) = delete;
  Arenas& operator=(const Arenas&) = delete;
  ~Arenas();

  /// Untouched pages; `bytes` is a whole number of them. Throws OutOfMemory.
  std::span<std::byte> cut(std::size_t bytes);

 private:
  std::size_t arena_size_;
  std::vector<platform::Mapping> arenas_;
  std::span<std::byte> uncut_;
};

/// Rounds up to a whole number of the host's pages.
std::size_t whole_pages(std::size_t bytes);

/// Gives the memory behind these stacks back to the kernel. Their addresses and guards remain.
/// `gap` is the distance between neighbours.
void release_memory(std::vector<std::span<std::byte>> stacks, std::size_t gap);

}  // namespace gmplab::core
