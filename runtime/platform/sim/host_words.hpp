#pragma once

#include <gmplab/platform/sim.hpp>
#include <utility>

namespace gmplab::sim {

template <class Word>
Word changed(Word old, Change change, Word operand) {
  switch (change) {
    case Change::exchange:
      return operand;
    case Change::add:
      return old + operand;
    case Change::bit_and:
      return old & operand;
    case Change::bit_or:
      return old | operand;
    case Change::bit_xor:
      return old ^ operand;
    default:
      return ~(old & operand);
  }
}

/// `Words`, as the host's own atomic instructions.
template <class Word>
struct HostWords {
  static Word load(const void* word) {
    return __atomic_load_n(static_cast<const Word*>(word), __ATOMIC_SEQ_CST);
  }

  static Word update(void* word, Change change, Word operand) {
    for (Word old = load(word);;) {
      const Word seen = compare_and_swap(word, old, changed(old, change, operand));
      if (std::exchange(old, seen) == seen) return old;
    }
  }

  static Word compare_and_swap(void* word, Word expected, Word desired) {
    return __sync_val_compare_and_swap(static_cast<Word*>(word), expected, desired);
  }
};

}  // namespace gmplab::sim
