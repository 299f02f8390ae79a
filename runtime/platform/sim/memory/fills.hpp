#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace gmplab::sim {

/// How many lines have come into one cache. A line is gone once as many have followed it into its
/// set as the set holds, so the machine needs no list of what a cache contains.
///
/// A line's set is its place within its page, as in most real caches. So the tops of stacks, which
/// all lie at the same place, have only a small part of a cache between them. And the age of a line
/// is about the number of pages that have been used since, however much of each was used.
class Fills {
 public:
  static constexpr std::size_t sets = 64;

  /// Only differences between counts matter, and only so many bits of those are kept.
  static constexpr unsigned bits = 26;

  /// A cache that hashes the whole address has no such conflicts, and counts all sets as one.
  explicit Fills(bool is_hashed) : is_hashed_(is_hashed) {}

  /// How many lines have come into the set since its count was `then`.
  std::uint32_t since(std::uint32_t then, unsigned set) const {
    return (in(set)-then) % (1U << bits);
  }
  std::uint32_t in(unsigned set) const {
    return is_hashed_ ? in_pages() : by_set_[set] + whole_pages_;
  }
  /// The mean over all sets.
  std::uint32_t in_pages() const {
    return static_cast<std::uint32_t>(lines_ / sets) + whole_pages_;
  }

  /// A line comes in. Returns the count to keep with it.
  std::uint32_t add(unsigned set) {
    ++by_set_[set];
    ++lines_;
    return in(set);
  }
  /// A line that is there is used again. If it is half-way out it comes in anew, so that lines in
  /// use stay, and the set still never holds more than its `ways`.
  std::uint32_t keep(std::uint32_t then, unsigned set, std::uint32_t ways) {
    return since(then, set) < ways / 2 ? then : add(set);
  }
  void add_page() { ++whole_pages_; }

 private:
  std::uint64_t lines_ = 0;
  std::uint32_t whole_pages_ = 0;
  bool is_hashed_;
  std::array<std::uint32_t, sets> by_set_{};
};

}  // namespace gmplab::sim
