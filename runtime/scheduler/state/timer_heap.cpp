#include "scheduler/state/timer_heap.hpp"

#include <algorithm>

namespace gmplab::core {

void TimerHeap::insert(detail::TimerNode& timer, Time when) {
  entries_.emplace_back();
  settle(entries_.size() - 1, {when, armed_++, &timer});
}

void TimerHeap::erase(detail::TimerNode& timer) {
  const std::size_t hole = timer.position;
  timer.position = detail::TimerNode::unarmed;
  const Entry last = entries_.back();
  entries_.pop_back();
  if (hole < entries_.size()) settle(hole, last);

  constexpr std::size_t worth_shrinking = 1024;
  if (capacity() > worth_shrinking && entries_.size() < capacity() / 4) entries_.shrink_to_fit();
}

/// Moves the hole up or down to where `entry` belongs, and fills it.
void TimerHeap::settle(std::size_t hole, Entry entry) {
  while (hole > 0 && entry.before(entries_[(hole - 1) / arity])) {
    put(hole, entries_[(hole - 1) / arity]);
    hole = (hole - 1) / arity;
  }
  while (hole * arity + 1 < entries_.size()) {
    std::size_t least = hole * arity + 1;
    const std::size_t end = std::min(least + arity, entries_.size());
    for (std::size_t child = least + 1; child < end; ++child) {
      if (entries_[child].before(entries_[least])) least = child;
    }
    if (!entries_[least].before(entry)) break;
    put(hole, entries_[least]);
    hole = least;
  }
  put(hole, entry);
}

void TimerHeap::put(std::size_t position, const Entry& entry) {
  entries_[position] = entry;
  entry.timer->position = position;
}

}  // namespace gmplab::core
