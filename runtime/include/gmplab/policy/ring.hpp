#pragma once

#include <array>
#include <cstdint>
#include <gmplab/platform/atomic.hpp>
#include <gmplab/policy/containers.hpp>
#include <gmplab/solo_atomic.hpp>
#include <vector>

namespace gmplab::policy {

/// A bounded lock-free FIFO with one producer and many consumers. The owner and the thieves all
/// take from the head, so it is not a deque.
class alignas(platform::cache_line) Ring final : public LocalQueue {
 public:
  explicit Ring(int capacity);

  int push(std::span<G* const> gs) override;
  bool push_one(G& g) override;
  G* pop() override;
  /// All that was asked for, oldest first, or nothing.
  int steal(std::span<G*> into) override;
  int size() const override;
  int stealable() const override { return size(); }
  const G* oldest() const override;

 private:
  static constexpr std::size_t per_line = platform::cache_line / sizeof(platform::Atomic<G*>);
  struct alignas(platform::cache_line) Line {
    std::array<platform::Atomic<G*>, per_line> slots;
  };

  platform::Atomic<G*>& slot(std::uint64_t position) const {
    const std::uint64_t index = position & mask_;
    return lines_[index / per_line].slots[index % per_line];
  }

  // Positions only grow, and 64 bits never wrap, so a stale head cannot win a compare-and-swap.
  // Consumers advance the head with release; `push` acquires it before it reuses a slot.
  SoloAtomic<std::uint64_t> head_{0};
  // Only the owner writes the tail, with release; `steal` acquires it before it reads a slot.
  platform::Atomic<std::uint64_t> tail_{0};
  std::uint64_t capacity_;
  std::uint64_t mask_;
  mutable std::vector<Line> lines_;
};

}  // namespace gmplab::policy
