#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <gmplab/platform/cost.hpp>
#include <gmplab/platform/memory.hpp>
#include <gmplab/time.hpp>
#include <type_traits>

// The twin of native.hpp, which says what each call means.

namespace gmplab::sim {

enum class Change : std::uint8_t { exchange, add, bit_and, bit_or, bit_xor, bit_nand };

/// The machine's atomic operations on words of one size, for `platform::Atomic` and `std::atomic`
/// alike. Other simulated threads may run during a call. Outside a run they are the host's own.
template <class Word>
struct Words {
  static Word load(const void* word) noexcept;
  static Word peek(const void* word) noexcept;
  /// With `may_linger`, the store can wait in the thread's store buffer.
  static void store(void* word, Word value, bool may_linger) noexcept;
  // These two return the old value.
  static Word update(void* word, Change change, Word operand) noexcept;
  static Word compare_and_swap(void* word, Word expected, Word desired) noexcept;
};

/// The life of an atomic begins or ends. Stores and wake-ups that are on their way must miss it.
void forget_word(const void* word) noexcept;

/// Returns whether the caller's code was metered before.
bool set_metered(bool on) noexcept;

// These align each file's variables to a cache line. Which of them share a line then does not
// depend on what else is linked, such as a plugin.
alignas(platform::cache_line) [[gnu::used]] static char align_zeroed_data = 0;
alignas(platform::cache_line) [[gnu::used]] static char align_other_data = 1;

}  // namespace gmplab::sim

namespace gmplab::platform {

template <class T>
class Atomic {
 public:
  using Order = std::memory_order;

  constexpr Atomic() : Atomic(T{}) {}
  constexpr Atomic(T value) : value_(value) {
    if (!std::is_constant_evaluated()) sim::forget_word(this);
  }
  Atomic(const Atomic&) = delete;
  Atomic& operator=(const Atomic&) = delete;
  constexpr ~Atomic() {
    if (!std::is_constant_evaluated()) sim::forget_word(this);
  }

  T load(Order /*order*/ = Order::seq_cst) const { return std::bit_cast<T>(Words::load(this)); }
  void store(T value, Order order = Order::seq_cst) {
    if (order == Order::seq_cst) {
      exchange(value);
    } else {
      Words::store(this, std::bit_cast<Word>(value), /*may_linger=*/true);
    }
  }
  T exchange(T value, Order /*order*/ = Order::seq_cst) { return update(Change::exchange, value); }
  bool compare_exchange_strong(T& expected, T desired, Order /*order*/ = Order::seq_cst) {
    const auto wanted = std::bit_cast<Word>(expected);
    const Word old = Words::compare_and_swap(this, wanted, std::bit_cast<Word>(desired));
    expected = std::bit_cast<T>(old);
    return old == wanted;
  }
  T fetch_add(T delta, Order /*order*/ = Order::seq_cst) {
    if constexpr (std::is_integral_v<T>) return update(Change::add, delta);
    T old = peek();
    while (!compare_exchange_strong(old, old + delta)) continue;
    return old;
  }
  T fetch_sub(T delta, Order /*order*/ = Order::seq_cst) {
    if constexpr (std::is_integral_v<T>)
      return fetch_add(static_cast<T>(0 - std::bit_cast<Word>(delta)));
    return fetch_add(-delta);
  }
  T fetch_or(T bits, Order /*order*/ = Order::seq_cst) { return update(Change::bit_or, bits); }
  T fetch_and(T bits, Order /*order*/ = Order::seq_cst) { return update(Change::bit_and, bits); }

  T peek() const { return std::bit_cast<T>(Words::peek(this)); }

 private:
  static constexpr std::size_t size = sizeof(T);  // NOLINT(bugprone-sizeof-expression)
  using Word =
      std::conditional_t<size <= 2, std::conditional_t<size == 1, std::uint8_t, std::uint16_t>,
                         std::conditional_t<size == 4, std::uint32_t, std::uint64_t>>;
  using Words = sim::Words<Word>;
  using Change = sim::Change;

  T update(Change change, T operand) {
    return std::bit_cast<T>(Words::update(this, change, std::bit_cast<Word>(operand)));
  }

  alignas(size) T value_;
};

void fence();
inline void fence_after_update() {}

void* thread_word() noexcept;
void set_thread_word(void* word) noexcept;

int current_cpu();

void prefetch(const void* start, std::size_t bytes);

inline constexpr bool is_metered = true;

template <bool On>
class Metering {
 public:
  Metering() : before_(sim::set_metered(On)) {}
  Metering(const Metering&) = delete;
  Metering& operator=(const Metering&) = delete;
  ~Metering() { sim::set_metered(before_); }

 private:
  bool before_;
};
using Unmetered = Metering<false>;
using Metered = Metering<true>;

void charge(Cost cost);
void charge(Duration time);

void note_switch(const void* stack_pointer, Access access);
void note_start_without_switch();
void note_fresh(const void* start, std::size_t bytes);
void note_first_use(const void* start, std::size_t bytes);
void note_resident(std::ptrdiff_t bytes);

}  // namespace gmplab::platform
