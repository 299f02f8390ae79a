#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <gmplab/platform/cost.hpp>
#include <memory_resource>
#include <vector>

#include "platform/sim/memory/fills.hpp"
#include "platform/sim/memory/huge_pages.hpp"
#include "platform/sim/model/tick.hpp"

namespace gmplab::sim {

/// What the machine knows about one cache line. `Caches` keeps it up to date.
struct alignas(32) Line {
  static constexpr int nobody = -1;

  // The values of `key` that are no CPU's.
  static constexpr std::uint32_t no_key = 0;
  static constexpr std::uint32_t shared = 1;  ///< Several CPUs have copies, and none may write.
  static constexpr std::uint32_t exempt = 2;  ///< It is not modelled, and every access hits.

  /// A CPU's key has its number in the low bits, and counts up by this.
  static constexpr std::uint32_t key_step = 2048;

  /// Makes the holder's next access take the slow path, which then still finds a hit.
  void age_key() { key -= key >= 2 * key_step ? key_step : 0; }

  /// A CPU whose present key this is may read and write the line with nothing more to do.
  std::uint32_t key = no_key;
  /// Names the copies that were made since the last write. A write thus invalidates them all.
  std::uint32_t copy = 0;
  /// The counts of `Fills` for the holder's core and last-level cache, when it last used the line.
  std::uint64_t core_fills : Fills::bits = 0;
  std::uint64_t cache_fills : Fills::bits = 0;
  /// Whether it lies in a range of `AddressSpace`.
  std::uint64_t is_in_range : 1 = 0;
  /// Whether it may be among the `KnownHits` of other CPUs than its holder.
  std::uint64_t is_widely_known : 1 = 0;
  std::uint64_t home_node : 10 = 0;
  /// When the last request for it will have been served.
  Tick free_at = 0;
  /// While it is shared: a bit for each last-level cache that has a copy.
  std::uint32_t caches = 0;
  /// The CPU that asked for it last.
  int holder : 12 = nobody;
  /// The lines of one set compete for room in a cache.
  unsigned set : 6 = 0;
  /// How many threads busy-wait on it.
  unsigned watchers : 14 = 0;
};

/// Neighbouring lines. It is less than a page, since most Gs use only the top of their stack.
struct alignas(platform::cache_line) Block {
  static constexpr std::size_t bytes = 1024;

  Line& line_at(std::uintptr_t address) { return lines[address % bytes / platform::cache_line]; }

  std::array<Line, bytes / platform::cache_line> lines;
};

/// The blocks that the program has used, by address. A block never moves.
class LineTable {
 public:
  /// Null if the block has not been added.
  Block* find(std::uintptr_t address) const { return slot_for(address / Block::bytes).block; }

  Block& add(std::uintptr_t address);
  /// `start` is the first address of a block. `leaving` is told of each line and its address.
  /// Returns whether there was any to remove.
  bool remove_between(std::uintptr_t start, std::uintptr_t end,
                      const std::function<void(Line&, std::uintptr_t)>& leaving);

 private:
  struct Slot {
    std::uintptr_t number = 0;
    Block* block = nullptr;
  };

  static constexpr unsigned first_bits = 10;
  /// Blocks that are neighbours in memory are neighbours here, which spares the host's caches.
  static constexpr std::uintptr_t neighbours = 4;

  /// The block's slot, or else the free one where it belongs.
  Slot& slot_for(std::uintptr_t number) const {
    std::size_t index =
        ((number / neighbours * 0x9e3779b97f4a7c15U) >> shift_) ^ (number % neighbours);
    while (first_slot_[index].number != number && first_slot_[index].number != 0) [[unlikely]] {
        index = (index + neighbours + 1) & (~std::size_t{0} >> shift_);
      }
    return first_slot_[index];
  }
  void grow();

  HugePages pages_;
  /// A hash table that is at most a quarter full.
  std::pmr::vector<Slot> slots_{std::size_t{1} << first_bits, &pages_};
  Slot* first_slot_ = slots_.data();
  unsigned shift_ = 64 - first_bits;
  std::size_t used_slots_ = 0;
  std::pmr::monotonic_buffer_resource for_blocks_{&pages_};
  std::vector<Block*> spare_;
};

}  // namespace gmplab::sim
