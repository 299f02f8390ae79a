#pragma once

#include <array>
#include <gmplab/detail/lock.hpp>
#include <memory>
#include <vector>

namespace gmplab::gc {

/// What the copies of one `Root` share. Nothing points back at them, so a `Root` on a stack that
/// is abandoned is only a count that never falls.
struct RootSlot {
  /// 0 in a free slot. Only the P that owns the slot raises it from 0, after storing `object`.
  platform::Atomic<std::uint32_t> holders{0};
  platform::Atomic<const void*> object{nullptr};
};

/// Every root of the run. It grows with their number, and never shrinks.
class alignas(platform::cache_line) RootTable {
 public:
  /// The unit in which markers share the table.
  struct alignas(platform::cache_line) Block {
    static constexpr std::size_t size = 64;
    std::array<RootSlot, size> slots;
  };

  /// One P's blocks. It goes round them in search of a free slot, so that whoever frees one, on
  /// whatever thread, needs no list.
  struct Cache {
    std::vector<Block*> blocks;
    std::size_t next = 0;
    std::size_t taken_this_lap = 0;
  };

  /// A slot with one holder.
  RootSlot& add(Cache& cache, const void* object);

  std::size_t blocks();
  const Block& block(std::size_t index);

 private:
  void end_lap(Cache& cache);

  detail::Lock lock_;
  std::vector<std::unique_ptr<Block>> blocks_;
};

}  // namespace gmplab::gc
