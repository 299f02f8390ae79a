#include <algorithm>
#include <bit>
#include <gmplab/policy/ring.hpp>

namespace gmplab::policy {

Ring::Ring(int capacity)
    : capacity_(capacity), mask_(std::bit_ceil(capacity_) - 1), lines_(mask_ / per_line + 1) {}

int Ring::push(std::span<G* const> gs) {
  const std::uint64_t tail = tail_.peek();
  const std::uint64_t room = capacity_ - (tail - head_.load(std::memory_order_acquire));
  const std::uint64_t count = std::min<std::uint64_t>(room, gs.size());
  if (count == 0) return 0;
  for (std::uint64_t i = 0; i < count; ++i) slot(tail + i).store(gs[i], std::memory_order_relaxed);
  tail_.store(tail + count, std::memory_order_release);
  return static_cast<int>(count);
}

bool Ring::push_one(G& g) {
  const std::uint64_t tail = tail_.peek();
  if (tail - head_.load(std::memory_order_acquire) == capacity_) return false;
  slot(tail).store(&g, std::memory_order_relaxed);
  tail_.store(tail + 1, std::memory_order_release);
  return true;
}

G* Ring::pop() {
  std::uint64_t head = head_.load(std::memory_order_acquire);
  while (head != tail_.peek()) {
    G* g = slot(head).peek();
    if (head_.compare_exchange_strong(head, head + 1, std::memory_order_acq_rel)) return g;
  }
  return nullptr;
}

int Ring::steal(std::span<G*> into) {
  std::uint64_t head = head_.load(std::memory_order_acquire);
  if (tail_.load(std::memory_order_acquire) - head < into.size()) return 0;
  // The owner may be reusing these slots already, but only if the head has moved on.
  for (std::size_t i = 0; i < into.size(); ++i) {
    into[i] = slot(head + i).load(std::memory_order_relaxed);
  }
  if (!head_.compare_exchange_strong(head, head + into.size(), std::memory_order_acq_rel)) return 0;
  return static_cast<int>(into.size());
}

const G* Ring::oldest() const {
  const std::uint64_t head = head_.load(std::memory_order_acquire);
  if (head == tail_.load(std::memory_order_acquire)) return nullptr;
  return slot(head).load(std::memory_order_acquire);
}

int Ring::size() const {
  // Read in this order the size errs upwards, so a ring that is never empty never looks it.
  const std::uint64_t head = head_.load(std::memory_order_acquire);
  return static_cast<int>(std::min(tail_.load(std::memory_order_acquire) - head, capacity_));
}

}  // namespace gmplab::policy
