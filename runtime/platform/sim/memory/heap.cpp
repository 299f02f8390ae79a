#include "platform/sim/memory/heap.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>

#include "platform/sim/memory/host_heap.hpp"

namespace gmplab::sim {
namespace {

constexpr std::size_t header = sizeof(std::uintptr_t);
constexpr std::size_t least_alignment = 16;
constexpr std::size_t usual_chunk = std::size_t{256} << 10U;
/// Larger objects have a chunk each, and no thread keeps them for itself.
constexpr std::size_t largest_small = usual_chunk / 8;
constexpr std::size_t kept_by_a_thread = 64;
constexpr std::size_t largest_page = std::size_t{64} << 10U;

/// Objects of one kind have the same size and alignment, so each can take another's place.
struct Kind {
  Kind(std::size_t wanted, std::size_t alignment) {
    // There is a size for every 16 bytes at first, and then eight for each doubling.
    const std::size_t step = std::max(least_alignment, std::bit_floor(wanted + header) / 8);
    const std::size_t steps = (wanted + header + step - 1) / step;
    bytes = steps * step - header;
    number = steps | std::countr_zero(step) << 5U | std::countr_zero(alignment) << 11U;
  }

  std::size_t bytes;
  std::uint32_t number;
};

/// With a gap, and in whole pages of any host, so that the kernel can join neighbouring chunks.
std::size_t mapped_for(std::size_t bytes) {
  return (bytes + host_heap::gap + largest_page - 1) / largest_page * largest_page;
}

// The word before an object has its kind in the top bits, and below those its chunk.
constexpr unsigned kind_shift = 48;

}  // namespace

/// Lies in the first bytes of its memory.
struct alignas(platform::cache_line) Heap::Chunk {
  static Chunk& of(void* object) {
    constexpr std::uintptr_t address = (std::uintptr_t{1} << kind_shift) - alignof(Chunk);
    return *reinterpret_cast<Chunk*>(host_heap::word_before(object) & address);  // NOLINT
  }

  /// Null if it has no room.
  void* cut(std::size_t size, std::size_t alignment, std::uint32_t kind) {
    const std::size_t offset = (used + header + alignment - 1) / alignment * alignment;
    if (offset + size > bytes) return nullptr;
    used = offset + size;
    void* const object = reinterpret_cast<std::byte*>(this) + offset;
    host_heap::word_before(object) = std::uintptr_t{kind} << kind_shift |
                                     reinterpret_cast<std::uintptr_t>(this) |
                                     host_heap::run_heap_bit;
    return object;
  }

  void drop() {
    if (users.fetch_sub(1) == 1) munmap(this, mapped_for(bytes));
  }

  /// Null once the run is over.
  const Heap* heap;
  Arena* arena;
  std::size_t bytes;
  std::size_t used = sizeof(Chunk);
  /// Its heap, and the objects that live in it.
  std::atomic<std::size_t> users = 1;
};

Heap::~Heap() {
  for (Chunk* chunk : chunks_) {
    chunk->heap = nullptr;
    chunk->drop();
  }
}

void* Heap::allocate(std::size_t thread, std::size_t bytes, std::size_t alignment) {
  alignment = std::max(alignment, least_alignment);
  const Kind kind(bytes, alignment);
  Arena& arena = arena_of(thread);
  std::vector<void*>* free = &arena.kept[kind.number];
  if (free->empty()) free = &arena.given_back[kind.number];

  void* object = nullptr;
  if (free->empty()) {
    object = cut(arena, kind.bytes, alignment, kind.number);
  } else {
    object = free->back();
    free->pop_back();
  }
  if (object != nullptr) ++Chunk::of(object).users;
  return object;
}

void Heap::release(std::size_t thread, void* object) {
  Chunk& chunk = Chunk::of(object);
  if (chunk.heap == this && chunk.bytes > largest_kept) {
    memory_.remove_range(&chunk);
    std::erase(chunks_, &chunk);
    --chunk.users;
  } else if (chunk.heap == this) {
    const auto kind = static_cast<std::uint32_t>(host_heap::word_before(object) >> kind_shift);
    std::vector<void*>& own = arena_of(thread).kept[kind];
    const bool keeps = chunk.bytes == usual_chunk && own.size() < kept_by_a_thread;
    (keeps ? own : chunk.arena->given_back[kind]).push_back(object);
  }
  chunk.drop();
}

void Heap::abandon(void* object) { Chunk::of(object).drop(); }

Heap::Arena& Heap::arena_of(std::size_t thread) {
  if (arenas_.size() <= thread) arenas_.resize(thread + 1);
  return arenas_[thread];
}

Heap::Chunk* Heap::add_chunk(Arena& arena, std::size_t bytes) {
  void* const wanted = reinterpret_cast<void*>(next_address_);  // NOLINT(performance-no-int-to-ptr)
  void* const start =
      mmap(wanted, mapped_for(bytes), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return nullptr;
  next_address_ += mapped_for(bytes);
  memory_.add_range(start, host_heap::padded(bytes), AddressSpace::Kind::fresh);
  return chunks_.emplace_back(new (start) Chunk{this, &arena, bytes});
}

void* Heap::cut(Arena& arena, std::size_t bytes, std::size_t alignment, std::uint32_t kind) {
  if (bytes > largest_small) {
    Chunk* const own = add_chunk(arena, sizeof(Chunk) + alignment + bytes);
    return own != nullptr ? own->cut(bytes, alignment, kind) : nullptr;
  }
  // The seed decides where in a line objects begin, again after each that has been aligned to one.
  const auto shift = [&] {
    arena.chunk->used += least_alignment * chance_.below(platform::cache_line / least_alignment);
  };
  void* object = arena.chunk != nullptr ? arena.chunk->cut(bytes, alignment, kind) : nullptr;
  if (object == nullptr) {
    arena.chunk = add_chunk(arena, usual_chunk);
    if (arena.chunk == nullptr) return nullptr;
    shift();
    object = arena.chunk->cut(bytes, alignment, kind);
  }
  if (alignment > least_alignment) shift();
  return object;
}

}  // namespace gmplab::sim
