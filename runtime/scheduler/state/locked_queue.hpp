#pragma once

#include <gmplab/detail/lock.hpp>
#include <gmplab/policy/containers.hpp>
#include <memory>
#include <utility>

#include "scheduler/state/g.hpp"

namespace gmplab::core {

struct Group;

/// A shared queue or an inbox: a container behind a lock.
class alignas(platform::cache_line) LockedQueue {
 public:
  explicit LockedQueue(std::unique_ptr<policy::SharedQueue> container)
      : container_(std::move(container)) {}

  /// Any thread, without the lock.
  int size() const { return size_.load(std::memory_order_acquire); }

  // These need `lock` to be held. `size` shows their changes only after `publish`.

  int held_size() const { return count_; }
  void push(policy::G& g) {
    container_->push(g);
    ++count_;
  }
  void push_linked(std::span<policy::G* const> gs) {
    container_->push_linked(gs);
    count_ += static_cast<int>(gs.size());
  }
  G& pop() {
    --count_;
    return static_cast<G&>(first_ != nullptr ? *std::exchange(first_, nullptr) : container_->pop());
  }
  /// Undoes the last `pop`.
  void put_back(policy::G& g) {
    first_ = &g;
    ++count_;
  }
  void publish() { size_.store(count_, std::memory_order_release); }

  detail::Lock lock{detail::Lock::Guards::scheduler};
  /// True for the inbox of a retired P. `lock` guards it.
  bool closed = false;
  /// The Ps to wake for work in a shared queue.
  Group* audience = nullptr;

 private:
  platform::Atomic<int> size_{0};
  int count_ = 0;
  policy::G* first_ = nullptr;
  std::unique_ptr<policy::SharedQueue> container_;
};

}  // namespace gmplab::core
