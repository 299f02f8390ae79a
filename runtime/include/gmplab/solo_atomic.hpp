#pragma once

#include <gmplab/detail/solo.hpp>

namespace gmplab {

/// An `Atomic` whose updates cost next to nothing while one thread runs all the Gs. The runtime's
/// own queues and locks are made of it, and a policy's containers can be.
///
/// An update is a barrier only towards threads that change a `SoloAtomic` themselves. It is not for
/// signal handlers, or for memory that another process shares.
template <class T>
class SoloAtomic : private platform::Atomic<T> {
  using Word = platform::Atomic<T>;

 public:
  using Order = std::memory_order;
  using Word::load;
  using Word::peek;
  using Word::Word;

  /// For the calls that wait on a word.
  const Word& word() const { return *this; }

  // Each is sequentially consistent, whatever order is asked for. On x86-64 an update is anyway.

  void store(T value, Order order = Order::seq_cst) { exchange(value, order); }
  T exchange(T value, Order /*order*/ = Order::seq_cst) {
    return change([value](T /*old*/) { return value; },
                  [this, value] { return Word::exchange(value); });
  }
  [[gnu::always_inline]] bool compare_exchange_strong(T& expected, T desired,
                                                      Order /*order*/ = Order::seq_cst) {
    const T wanted = expected;
    const auto plainly = [&] {
      const T old = Word::load(Order::acquire);
      if (old == wanted) [[likely]] {
        Word::store(desired, Order::release);
      }
      return old;
    };
    expected = detail::update(plainly, [this, wanted, desired] {
      T old = wanted;
      Word::compare_exchange_strong(old, desired);
      return old;
    });
    return expected == wanted;
  }
  T fetch_add(T delta, Order /*order*/ = Order::seq_cst) {
    return change([delta](T old) { return old + delta; },
                  [this, delta] { return Word::fetch_add(delta); });
  }
  T fetch_sub(T delta, Order /*order*/ = Order::seq_cst) {
    return change([delta](T old) { return old - delta; },
                  [this, delta] { return Word::fetch_sub(delta); });
  }
  T fetch_or(T bits, Order /*order*/ = Order::seq_cst) {
    return change([bits](T old) { return old | bits; },
                  [this, bits] { return Word::fetch_or(bits); });
  }
  T fetch_and(T bits, Order /*order*/ = Order::seq_cst) {
    return change([bits](T old) { return old & bits; },
                  [this, bits] { return Word::fetch_and(bits); });
  }

  /// Sets the bit, and returns whether it was clear. Some CPUs have one instruction for this, and
  /// only a loop for `fetch_or`.
  template <auto Bit>
  [[gnu::always_inline]] bool try_set() {
    const auto plainly = [this] {
      const T old = Word::load(Order::acquire);
      if ((old & Bit) != 0) [[unlikely]] {
        return false;
      }
      Word::store(old | Bit, Order::release);
      return true;
    };
    return detail::update(plainly, [this] { return (Word::fetch_or(Bit) & Bit) == 0; });
  }

 private:
  /// Returns the old value.
  template <class Changed, class Atomically>
  [[gnu::always_inline]] T change(Changed changed, Atomically atomically) {
    const auto plainly = [&] {
      const T old = Word::load(Order::acquire);
      Word::store(static_cast<T>(changed(old)), Order::release);
      return old;
    };
    return detail::update(plainly, atomically);
  }
};

/// The store-load barrier, towards threads that change a `SoloAtomic` before they rely on it.
inline void solo_fence() {
  // Whoever ends the solo makes this thread pass a barrier, which comes after this look.
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (!detail::is_soloist()) platform::fence();
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

}  // namespace gmplab
