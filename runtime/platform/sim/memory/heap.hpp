#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

#include "platform/sim/memory/memory.hpp"

namespace gmplab::sim {

/// What `new` gives a simulated program. It starts empty in every run, so one seed always puts
/// the same objects on one cache line. Other seeds shift them, or a comparison could take the luck
/// of one layout for an effect of the policy.
///
/// It is shaped like glibc's allocator. Each thread cuts objects from chunks of its own, 16 bytes
/// at a time and with 8 before each. It keeps the last few that it freed of each size, and gives
/// the others back to the thread that cut them. An object may outlive the run, and then keeps its
/// chunk alive.
class Heap {
 public:
  /// No object is as large as this.
  static constexpr std::size_t largest = std::size_t{1} << 47U;
  /// Like glibc, the heap gives larger ones back to the kernel at once.
  static constexpr std::size_t largest_kept = std::size_t{32} << 20U;

  Heap(Memory& memory, Chance& chance) : memory_(memory), chance_(chance) {}
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap();

  /// Null if the host has no memory.
  void* allocate(std::size_t thread, std::size_t bytes, std::size_t alignment);
  /// The object may come from the heap of an earlier run.
  void release(std::size_t thread, void* object);
  /// For any caller but the program of a run. The object's place is not used again.
  static void abandon(void* object);

 private:
  struct Chunk;
  /// The objects that are free, by their size and alignment.
  using FreeLists = std::unordered_map<std::uint32_t, std::vector<void*>>;
  struct Arena {
    FreeLists kept;
    FreeLists given_back;
    Chunk* chunk = nullptr;
  };

  Arena& arena_of(std::size_t thread);
  Chunk* add_chunk(Arena& arena, std::size_t bytes);
  void* cut(Arena& arena, std::size_t bytes, std::size_t alignment, std::uint32_t kind);

  Memory& memory_;
  Chance& chance_;
  std::deque<Arena> arenas_;  // By thread.
  std::vector<Chunk*> chunks_;
  /// Where the next chunk is asked for. Nothing else lies there in a process's first run, so even
  /// a program that hashes or sorts pointers to its objects repeats.
  std::uintptr_t next_address_ = std::uintptr_t{1} << 45U;
};

}  // namespace gmplab::sim
