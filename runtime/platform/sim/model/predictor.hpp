#pragma once

#include <algorithm>
#include <cstdint>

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
    std::uint16_t& guess = guesses_[history * 0x9e3779b97f4a7c15U >> 48U];
    history = history << 4U ^ name >> 1U;
    if (guess == name) [[likely]] {
      return false;
    }
    const bool is_right = (guess | sure) == name;
    guess = is_right ? name : ((guess & sure) != 0 ? guess : name) ^ sure;
    return !is_right;
  }

  /// The running thread's last blocks, folded into one number. Even the oldest leaves four bits,
  /// in which it differs from the 15 blocks that were named next. With fewer, whether the end of a
  /// loop is foreseen would depend on the luck of the names.
  std::uint64_t history = 0;

 private:
  static constexpr std::uintptr_t shortest_call = 4;                // Bytes.
  static constexpr std::size_t name_count = std::size_t{1} << 23U;  // For 32 MiB of code.
  static constexpr std::size_t guess_count = std::size_t{1} << 16U;
  /// Every name has this bit. A guess has it while it was right the last time.
  static constexpr std::uint16_t sure = 1;

  /// An odd step visits all names before it repeats one.
  std::uint16_t new_name() { return last_name_ += 2 * 20251; }

  platform::Mapping tables_{(name_count + guess_count) * sizeof(std::uint16_t)};
  std::uint16_t* guesses_ = reinterpret_cast<std::uint16_t*>(tables_.bytes().data());
  std::uint16_t* names_ = guesses_ + guess_count;
  std::uint16_t last_name_ = sure;
};

}  // namespace gmplab::sim
