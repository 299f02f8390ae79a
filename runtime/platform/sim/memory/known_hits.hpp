#pragma once

#include <array>
#include <cstdint>
#include <gmplab/platform/cost.hpp>
#include <gmplab/platform/memory.hpp>

namespace gmplab::sim {

/// Lines that are known to be hits for one CPU, so that most accesses need no look at the line.
///
/// It only saves the host time, and must never change a result, since a line's slot depends on its
/// address. So a line has to be dropped from here before anything can make it a miss.
class KnownHits {
 public:
  bool has(std::uintptr_t address, platform::Access access) const {
    const std::uintptr_t tag = tags_[slot_of(address)];
    return (access == platform::Access::read ? tag | writable : tag) == (address | within_line);
  }

  void add(std::uintptr_t address, bool is_writable) {
    tags_[slot_of(address)] = (address | within_line) ^ (is_writable ? 0 : writable);
  }
  void drop(std::uintptr_t address) { tags_[slot_of(address)] = 0; }
  void clear() { tags_.fill(0); }

 private:
  static constexpr std::size_t slots = 256;
  static constexpr std::uintptr_t within_line = platform::cache_line - 1;
  static constexpr std::uintptr_t writable = 1;

  static std::size_t slot_of(std::uintptr_t address) {
    // With the page's number, or the tops of all stacks would have the same few slots.
    return (address / platform::cache_line + address / 4096) % slots;
  }

  /// The address of each line's last byte, or of the byte before if it may only be read. The
  /// unused line at the end keeps one slot of all CPUs out of one set of the host's cache.
  std::array<std::uintptr_t, slots + platform::cache_line / sizeof(std::uintptr_t)> tags_{};
};

}  // namespace gmplab::sim
