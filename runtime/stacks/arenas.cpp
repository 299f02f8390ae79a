#include "stacks/arenas.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <gmplab/errors.hpp>
#include <gmplab/platform/atomic.hpp>

#include "platform/linux/footprint.hpp"

namespace gmplab::core {

Arenas::~Arenas() { platform::remember_page_tables(); }

std::span<std::byte> Arenas::cut(std::size_t bytes) {
  if (uncut_.size() < bytes) {
    // Endless recursion on an unguarded stack stops at the floor, before it leaves the arena.
    const std::size_t floor = whole_pages(std::size_t{64} << 10U);
    const std::size_t size = std::max(whole_pages(arena_size_), floor + bytes);
    const std::span<std::byte> arena = arenas_.emplace_back(size).bytes();
    if (mprotect(arena.data(), floor, PROT_NONE) != 0) throw OutOfMemory("a stack's guard");
    uncut_ = arena.subspan(floor);
    platform::note_fresh(uncut_.data(), uncut_.size());
  }
  const std::span<std::byte> piece = uncut_.last(bytes);
  uncut_ = uncut_.first(uncut_.size() - bytes);
  return piece;
}

std::size_t whole_pages(std::size_t bytes) {
  const std::size_t page = platform::page_size();
  return (bytes + page - 1) / page * page;
}

void release_memory(std::vector<std::span<std::byte>> stacks, std::size_t gap) {
  const platform::Unmetered by_address;
  std::sort(stacks.begin(), stacks.end(), [](auto a, auto b) { return a.data() < b.data(); });

  // Each call interrupts every CPU that runs the process, so neighbours share one.
  for (auto next = stacks.begin(); next != stacks.end();) {
    std::byte* const start = next->data();
    std::byte* end = start + next->size();
    for (++next; next != stacks.end() && next->data() == end + gap; ++next) {
      end = next->data() + next->size();
    }
    madvise(start, end - start, MADV_DONTNEED);
  }
}

}  // namespace gmplab::core
