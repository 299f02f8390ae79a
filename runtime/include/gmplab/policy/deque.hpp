#pragma once

#include <array>
#include <cstdint>
#include <gmplab/platform/atomic.hpp>
#include <gmplab/policy/containers.hpp>
#include <gmplab/solo_atomic.hpp>
#include <memory>
#include <vector>

namespace gmplab::policy {

/// The lock-free deque of Chase and Lev (SPAA 2005). The owner pushes and pops at the bottom, and
/// thieves take from the top. It doubles when it is full, so `push` takes every G.
class alignas(platform::cache_line) Deque final : public LocalQueue {
 public:
  explicit Deque(int first_capacity = 256);

  int push(std::span<G* const> gs) override;
  bool push_one(G& g) override;
  /// The newest G.
  G* pop() override;
  /// Oldest first, with a compare-and-swap for each: the owner pops without one while it sees a G
  /// to spare, so a thief cannot claim several at once.
  int steal(std::span<G*> into) override;
  int size() const override;
  int stealable() const override { return size(); }
  const G* oldest() const override;

  /// Owner only. Null if empty.
  G* pop_oldest();

 private:
  static constexpr std::size_t per_line = platform::cache_line / sizeof(platform::Atomic<G*>);
  struct alignas(platform::cache_line) Line {
    std::array<platform::Atomic<G*>, per_line> slots;
  };

  struct Array {
    explicit Array(std::int64_t capacity);

    platform::Atomic<G*>& slot(std::int64_t position) {
      const auto index = static_cast<std::size_t>(position & (capacity - 1));
      return lines[index / per_line].slots[index % per_line];
    }

    /// A power of two.
    std::int64_t capacity;
    std::vector<Line> lines;
    /// Kept to the end, as a thief may still be reading it.
    std::unique_ptr<Array> outgrown;
  };

  bool grow_and_push(G& g, std::int64_t top, std::int64_t bottom);
  G* steal_one();

  // The top only grows, by compare-and-swap; `push` acquires it before it reuses a slot.
  SoloAtomic<std::int64_t> top_{0};
  // Only the owner writes these two, with release; a thief acquires both before it reads a slot.
  platform::Atomic<std::int64_t> bottom_{0};
  platform::Atomic<Array*> published_{nullptr};
  std::unique_ptr<Array> array_;
};

inline bool Deque::push_one(G& g) {
  const std::int64_t top = top_.load(std::memory_order_acquire);
  const std::int64_t bottom = bottom_.peek();
  if (bottom - top == array_->capacity) [[unlikely]] {
    return grow_and_push(g, top, bottom);
  }
  array_->slot(bottom).store(&g, std::memory_order_relaxed);
  bottom_.store(bottom + 1, std::memory_order_release);
  return true;
}

inline G* Deque::pop() {
  const std::int64_t last = bottom_.peek() - 1;
  if (last < top_.load(std::memory_order_relaxed)) return nullptr;

  // The owner lowers the bottom and then reads the top; a thief reads them in the other order. With
  // the barrier in between, if both want one G, at least one of them knows.
  bottom_.store(last, std::memory_order_release);
  solo_fence();
  std::int64_t top = top_.load();
  G* g = array_->slot(last).peek();
  if (top < last) return g;

  const bool won = top == last && top_.compare_exchange_strong(top, top + 1);
  bottom_.store(last + 1, std::memory_order_release);
  return won ? g : nullptr;
}

inline G* Deque::pop_oldest() {
  std::int64_t top = top_.load(std::memory_order_acquire);
  while (top < bottom_.peek()) {
    G* g = array_->slot(top).peek();
    if (top_.compare_exchange_strong(top, top + 1)) return g;
  }
  return nullptr;
}

}  // namespace gmplab::policy
