#include <algorithm>
#include <bit>
#include <gmplab/policy/deque.hpp>
#include <utility>

namespace gmplab::policy {

Deque::Array::Array(std::int64_t capacity)
    : capacity(std::bit_ceil<std::uint64_t>(capacity)),
      lines((this->capacity - 1) / per_line + 1) {}

Deque::Deque(int first_capacity) : array_(std::make_unique<Array>(first_capacity)) {
  published_.store(array_.get(), std::memory_order_release);
}

int Deque::push(std::span<G* const> gs) {
  for (G* g : gs) push_one(*g);
  return static_cast<int>(gs.size());
}

int Deque::steal(std::span<G*> into) {
  int taken = 0;
  for (G*& g : into) {
    g = steal_one();
    if (g == nullptr) break;
    ++taken;
  }
  return taken;
}

G* Deque::steal_one() {
  std::int64_t top = top_.load();
  if (top >= bottom_.load()) return nullptr;
  // The slot may have been reused or left behind by now, but only if the top has moved on.
  G* g = published_.load(std::memory_order_acquire)->slot(top).load(std::memory_order_relaxed);
  return top_.compare_exchange_strong(top, top + 1) ? g : nullptr;
}

const G* Deque::oldest() const {
  const std::int64_t top = top_.load(std::memory_order_acquire);
  if (top >= bottom_.load(std::memory_order_acquire)) return nullptr;
  return published_.load(std::memory_order_acquire)->slot(top).load(std::memory_order_acquire);
}

int Deque::size() const {
  // Read in this order the size errs upwards, so a deque that is never empty never looks it.
  const std::int64_t top = top_.load(std::memory_order_acquire);
  return static_cast<int>(std::max<std::int64_t>(bottom_.load(std::memory_order_acquire) - top, 0));
}

bool Deque::grow_and_push(G& g, std::int64_t top, std::int64_t bottom) {
  auto larger = std::make_unique<Array>(2 * array_->capacity);
  for (std::int64_t position = top; position < bottom; ++position) {
    larger->slot(position).store(array_->slot(position).peek(), std::memory_order_relaxed);
  }
  larger->outgrown = std::move(array_);
  array_ = std::move(larger);
  published_.store(array_.get(), std::memory_order_release);
  return push_one(g);
}

}  // namespace gmplab::policy
