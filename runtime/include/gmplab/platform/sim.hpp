#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <gmplab/platform/cost.hpp>
#include <gmplab/time.hpp>
#include <type_traits>

// The twin of native.hpp, which says what each call means.

namespace gmplab::sim {

// How an atomic tells the machine what it is about to do. Other simulated threads may run during
// a call, but none runs between its return and the access. Outside a run these do nothing.

void on_create(const void* word) noexcept;
void on_destroy(const void* word) noexcept;
/// Returns what `buffered` would.
const void* on_load(const void* word) noexcept;
void on_update(const void* word) noexcept;
/// False if the value has gone into the thread's store buffer, and so must not be written yet.
bool on_store(void* word, const void* value, std::size_t size, std::memory_order order) noexcept;
/// The newest value for `word` in the calling thread's store buffer, or null.
const void* buffered(const void* word) noexcept;

}  // namespace gmplab::sim

namespace gmplab::platform {

/// It holds its value and nothing else, so that structures are laid out as they are natively.
/// The machine keeps the state of its cache line.
template <class T>
class Atomic {
 public:
  using Order = std::memory_order;

  constexpr Atomic() : Atomic(T{}) {}
  constexpr Atomic(T value) : value_(value) {
    if (!std::is_constant_evaluated()) sim::on_create(this);
  }
  constexpr ~Atomic() {
    if (!std::is_constant_evaluated()) sim::on_destroy(this);
  }

  T load(Order order = Order::seq_cst) const { return visible(sim::on_load(this), order); }
  void store(T value, Order order = Order::seq_cst) {
    const auto* bytes = static_cast<const void*>(&value);
    if (sim::on_store(this, bytes, sizeof value_, order)) value_.store(value, order);
  }
  T exchange(T value, Order order = Order::seq_cst) { return own().exchange(value, order); }
  bool compare_exchange_strong(T& expected, T desired, Order order = Order::seq_cst) {
    return own().compare_exchange_strong(expected, desired, order);
  }
  T fetch_add(T delta, Order order = Order::seq_cst) { return own().fetch_add(delta, order); }
  T fetch_sub(T delta, Order order = Order::seq_cst) { return own().fetch_sub(delta, order); }
  T fetch_or(T bits, Order order = Order::seq_cst) { return own().fetch_or(bits, order); }
  T fetch_and(T bits, Order order = Order::seq_cst) { return own().fetch_and(bits, order); }

  T peek() const { return visible(sim::buffered(this), Order::relaxed); }

 private:
  std::atomic<T>& own() {
    sim::on_update(this);
    return value_;
  }

  T visible(const void* buffered, Order order) const {
    T value = value_.load(order);
    if (buffered != nullptr) std::memcpy(static_cast<void*>(&value), buffered, sizeof value_);
    return value;
  }

  std::atomic<T> value_;
};

/// A whole line, so that the allocator never decides which atomics share one.
inline constexpr std::size_t lone_atomic_alignment = cache_line;

void fence();

void charge(Cost cost);
void charge(Duration time);

void note_read(const void* start, std::size_t bytes);
void note_write(const void* start, std::size_t bytes);
void note_stack(const void* start, std::size_t bytes);
void note_fresh(const void* start, std::size_t bytes);
void note_resident(std::ptrdiff_t bytes);

}  // namespace gmplab::platform
