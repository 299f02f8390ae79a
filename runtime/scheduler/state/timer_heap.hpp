#pragma once

#include <cstddef>
#include <gmplab/timer.hpp>
#include <vector>

namespace gmplab::core {

/// A 4-ary heap of timers, earliest first, and in order of arming among equals. A timer knows its
/// position, so a stopped one leaves at once and memory follows the live ones.
class TimerHeap {
 public:
  void insert(detail::TimerNode& timer, Time when);
  void erase(detail::TimerNode& timer);

  bool empty() const { return entries_.empty(); }
  Time earliest() const { return empty() ? never : entries_.front().when; }
  detail::TimerNode& top() const { return *entries_.front().timer; }
  std::size_t capacity() const { return entries_.capacity(); }

 private:
  static constexpr std::size_t arity = 4;

  struct Entry {
    bool before(const Entry& other) const {
      return when != other.when ? when < other.when : order < other.order;
    }

    Time when;
    std::uint64_t order;
    detail::TimerNode* timer;
  };

  void settle(std::size_t hole, Entry entry);
  void put(std::size_t position, const Entry& entry);

  std::vector<Entry> entries_;
  std::uint64_t armed_ = 0;
};

}  // namespace gmplab::core
