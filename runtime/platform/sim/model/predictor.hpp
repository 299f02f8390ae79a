#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "platform/linux/mapping.hpp"

namespace gmplab::sim {

/// A branch predictor. It guesses each basic block from the 16 before it, by what followed them the
/// last time, and changes its mind after two wrong guesses. All CPUs share what it has learnt.
///
/// A block's name comes from the order in which the run first meets it, and not from its address,
/// which changes with every process and with whatever else is linked in.
class Predictor {
 public:
  /// The thread goes on in the block that is so far from a fixed place in the program. True if that
  /// was not the guess.
  [[gnu::always_inline]] bool misses(std::uintptr_t offset) {
    // A function can end by jumping to the hook, which then sees its caller. If that is in a shared
    // library, its offset depends on the process. All such callers get the last name.
    const std::size_t index = (offset + name_count / 2 * shortest_call) / shortest_call;
    std::uint16_t& known_name = names_[std::min(index, name_count - 1)];
    if (known_name == 0) [[unlikely]] {
      known_name = new_name();
    }
    const std::uint16_t name = known_name;
    const std::uint64_t hash = history * 0x9e3779b97f4a7c15U;
    history = history << 4U ^ name >> 1U;
    const std::size_t place = (hash >> 49U) * 2;
    const Guess right{static_cast<std::uint16_t>(hash >> 32U), name};
    if (guesses_[place] == right) [[likely]] {
      return false;
    }
    return learn(place, right);
  }

  /// The running thread's last blocks, folded into one number. Even the oldest leaves four bits,
  /// in which it differs from the 15 blocks that were named next. With fewer, whether the end of a
  /// loop is foreseen would depend on the luck of the names.
  std::uint64_t history = 0;

 private:
  struct Guess {
    bool operator==(const Guess& other) const {
      return std::bit_cast<std::uint32_t>(*this) == std::bit_cast<std::uint32_t>(other);
    }

    /// More bits of the history's hash.
    std::uint16_t tag;
    /// 0 while the place is unused.
    std::uint16_t name;
  };

  static constexpr std::uintptr_t shortest_call = 4;                // Bytes.
  static constexpr std::size_t name_count = std::size_t{1} << 23U;  // For 32 MiB of code.
  static constexpr std::size_t guess_count = std::size_t{1} << 16U;
  /// Every name has this bit. A guess loses it when it is wrong.
  static constexpr std::uint16_t sure = 1;

  /// Each history has two places, and a new one ousts the older guess there. With one place, some
  /// two in a program's hot loop would often share it, and which two would depend on the names, and
  /// so on the policy.
  bool learn(std::size_t place, Guess right) {
    Guess& newer = guesses_[place];
    Guess& older = guesses_[place + 1];
    const auto is_known = [&](Guess guess) { return guess.name != 0 && guess.tag == right.tag; };
    Guess& guess = is_known(newer) ? newer : older;
    if (!is_known(guess)) {
      // Sure although it is new, or two successors that take turns could both be missed for ever.
      older = std::exchange(newer, right);
      return true;
    }
    const bool is_right = (guess.name | sure) == right.name;
    if (!is_right && (guess.name & sure) != 0) {
      guess.name ^= sure;
    } else {
      guess = right;
    }
    return !is_right;
  }

  /// An odd step visits all names before it repeats one.
  std::uint16_t new_name() { return last_name_ += 2 * 20251; }

  platform::Mapping tables_{guess_count * sizeof(Guess) + name_count * sizeof(std::uint16_t)};
  Guess* guesses_ = reinterpret_cast<Guess*>(tables_.bytes().data());
  std::uint16_t* names_ = reinterpret_cast<std::uint16_t*>(guesses_ + guess_count);
  std::uint16_t last_name_ = sure;
};

}  // namespace gmplab::sim
