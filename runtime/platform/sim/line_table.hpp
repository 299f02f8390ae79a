#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <gmplab/platform/cost.hpp>
#include <set>
#include <utility>
#include <vector>

#include "platform/sim/tick.hpp"

namespace gmplab::sim {

struct Fiber;

/// What the machine knows about one cache line.
struct Line {
  static constexpr std::int16_t nobody = -1;

  std::uintptr_t number = 0;  ///< Its address over the line size; 0 for a free entry.
  /// When the last write in its queue will have been served.
  Tick free_at = 0;
  /// Threads that busy-wait on a word in it, linked through `Fiber::next_watcher`.
  Fiber* watchers = nullptr;
  /// Where `Caches` keeps its set of readers; 0 if it never had one.
  std::uint32_t readers : 31 = 0;
  /// Whether that set is in use: a CPU other than `owner` has a copy.
  std::uint32_t shared : 1 = 0;
  std::int16_t owner = nobody;  ///< The CPU that wrote it last.
  std::int16_t heir = nobody;   ///< The CPU that will own it at `free_at`.
};

/// Calls `visit` with one address in each line that these bytes lie on.
template <class Visit>
void for_each_line(const void* start, std::size_t bytes, Visit visit) {
  const std::size_t skew = reinterpret_cast<std::uintptr_t>(start) % platform::cache_line;
  for (std::size_t offset = 0; offset < bytes;) {
    visit(static_cast<const std::byte*>(start) + offset);
    offset += platform::cache_line - (offset == 0 ? skew : 0);
  }
}

/// The lines by address. Addresses only name lines; they never decide an order.
class LineTable {
 public:
  /// Adds the line if it is new. The reference lasts until the next call.
  Line& at(const void* address) {
    Line& line = slot_for(number_of(address));
    return line.number != 0 ? line : add(number_of(address));
  }

  /// Visits the lines in the table that these bytes lie on. A whole stack is cheap to pass.
  template <class Visit>
  void for_each_known(const void* start, std::size_t bytes, Visit visit) {
    if (bytes == 0) return;
    const auto visit_range = [&](std::uintptr_t from, std::uintptr_t to) {
      for (std::uintptr_t number = from; number < to; ++number) {
        if (Line& line = slot_for(number); line.number != 0) visit(line);
      }
    };
    const std::uintptr_t first = number_of(start);
    const std::uintptr_t end = number_of(static_cast<const std::byte*>(start) + bytes - 1) + 1;
    if (end - first <= group_size) return visit_range(first, end);
    for (auto group = groups_.lower_bound(first - first % group_size);
         group != groups_.end() && *group < end; ++group) {
      visit_range(std::max(first, *group), std::min(end, *group + group_size));
    }
  }

 private:
  static constexpr unsigned first_bits = 10;
  static constexpr std::uintptr_t group_size = 64;

  static std::uintptr_t number_of(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) / platform::cache_line;
  }

  Line& slot_for(std::uintptr_t number) {
    std::size_t slot = (number * 0x9e3779b97f4a7c15U) >> (64 - bits_);
    while (slots_[slot].number != number && slots_[slot].number != 0) {
      slot = (slot + 1) & (slots_.size() - 1);
    }
    return slots_[slot];
  }

  [[gnu::noinline]] Line& add(std::uintptr_t number) {
    if (++used_ > slots_.size() / 2) {
      ++bits_;
      for (const Line& line : std::exchange(slots_, std::vector<Line>(std::size_t{1} << bits_))) {
        if (line.number != 0) slot_for(line.number) = line;
      }
    }
    groups_.insert(number - number % group_size);
    Line& line = slot_for(number);
    line.number = number;
    return line;
  }

  unsigned bits_ = first_bits;
  std::size_t used_ = 0;
  std::vector<Line> slots_{std::size_t{1} << first_bits};
  std::set<std::uintptr_t> groups_;  // The first number of each group that has a line here.
};

}  // namespace gmplab::sim
