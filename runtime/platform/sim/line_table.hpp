#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <gmplab/platform/cost.hpp>
#include <map>
#include <utility>
#include <vector>

#include "platform/sim/tick.hpp"

namespace gmplab::sim {

struct Fiber;

/// What the machine knows about one cache line.
struct Line {
  static constexpr std::int16_t nobody = -1;

  /// When the last write in its queue will have been served.
  Tick free_at = 0;
  /// Threads that busy-wait on a word in it, linked through `Fiber::next_watcher`.
  Fiber* watchers = nullptr;
  /// Where `Caches` keeps its set of readers; 0 if it never had one.
  std::uint32_t readers = 0;
  /// The number in `StackAges` of the stack that it lies on; 0 if none is known.
  std::uint32_t stack = 0;
  /// The requests for it that have not been delivered yet.
  std::uint16_t in_flight = 0;
  std::int16_t owner = nobody;  ///< The CPU that wrote it last.
  std::int16_t heir = nobody;   ///< The CPU that will own it at `free_at`.
  /// Whether the set of readers is in use: a CPU other than `owner` has a copy.
  bool shared = false;
};

/// The lines by address. Addresses only name lines; they never decide an order.
///
/// Neighbours are kept together in a block, since a G or the top of a stack is used as a whole.
/// A line never moves. A look-up prefetches the memory itself, which the program is about to use,
/// so that the host's misses on the two overlap.
class LineTable {
 public:
  /// Adds the line if it is new.
  Line& at(const void* address) {
    __builtin_prefetch(address);
    const std::uintptr_t number = number_of(address);
    return block_of(number)[number % block_size];
  }

  /// Visits the lines that these bytes lie on, and adds those that are new.
  template <class Visit>
  void for_each(const void* start, std::size_t bytes, Visit visit) {
    if (bytes == 0) return;
    for (std::size_t offset = 0; offset < bytes; offset += platform::cache_line) {
      __builtin_prefetch(static_cast<const std::byte*>(start) + offset);
    }
    const std::uintptr_t end = end_of(start, bytes);
    for (std::uintptr_t number = number_of(start); number < end;) {
      Block& block = block_of(number);
      do {
        visit(block[number % block_size]);
      } while (++number < end && number % block_size != 0);
    }
  }

  /// Like `for_each`, but may skip new lines. A whole stack is cheap to pass.
  template <class Visit>
  void for_each_known(const void* start, std::size_t bytes, Visit visit) {
    if (bytes == 0) return;
    const std::uintptr_t first = number_of(start);
    const std::uintptr_t end = end_of(start, bytes);
    for (auto entry = blocks_.lower_bound(first / block_size);
         entry != blocks_.end() && entry->first * block_size < end; ++entry) {
      const std::uintptr_t base = entry->first * block_size;
      for (auto number = std::max(first, base); number < std::min(end, base + block_size);
           ++number) {
        visit(entry->second[number - base]);
      }
    }
  }

 private:
  static constexpr unsigned first_bits = 10;
  static constexpr std::uintptr_t block_size = 8;

  using Block = std::array<Line, block_size>;
  struct Slot {
    std::uintptr_t key = 0;  // A line's number over `block_size`; 0 for a free slot.
    Block* block = nullptr;
  };

  static std::uintptr_t number_of(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) / platform::cache_line;
  }
  static std::uintptr_t end_of(const void* start, std::size_t bytes) {
    return number_of(static_cast<const std::byte*>(start) + bytes - 1) + 1;
  }

  Block& block_of(std::uintptr_t number) {
    Block* const block = slot_for(number / block_size).block;
    return block != nullptr ? *block : add(number / block_size);
  }

  Slot& slot_for(std::uintptr_t key) {
    std::size_t slot = (key * 0x9e3779b97f4a7c15U) >> (64 - bits_);
    while (index_[slot].key != key && index_[slot].key != 0) {
      slot = (slot + 1) & (index_.size() - 1);
    }
    return index_[slot];
  }

  [[gnu::noinline]] Block& add(std::uintptr_t key) {
    if (blocks_.size() >= index_.size() / 2) {
      ++bits_;
      for (const Slot& slot : std::exchange(index_, std::vector<Slot>(std::size_t{1} << bits_))) {
        if (slot.key != 0) slot_for(slot.key) = slot;
      }
    }
    Block& block = blocks_[key];
    slot_for(key) = {key, &block};
    return block;
  }

  std::map<std::uintptr_t, Block> blocks_;
  unsigned bits_ = first_bits;
  std::vector<Slot> index_{std::size_t{1} << first_bits};  // A hash table over `blocks_`.
};

}  // namespace gmplab::sim
