#pragma once

#include <gmplab/detail/lock.hpp>
#include <gmplab/policy/containers.hpp>
#include <memory>
#include <utility>

#include "scheduler/state/g.hpp"

namespace gmplab::core {

struct Group;
class SysmonMailbox;

/// A shared queue or an inbox: a container behind a lock, unless it is one that needs none.
class alignas(platform::cache_line) LockedQueue {
 public:
  /// `sysmon` is told when to open a container that throttles.
  LockedQueue(std::unique_ptr<policy::SharedQueue> container, bool measures_waits,
              SysmonMailbox& sysmon);

  // Any thread may call these, without the lock.

  /// The Gs that can be taken, which are none while the container is throttled.
  int size() const {
    const int published = published_size();
    return published != ask_container ? published : concurrent_->size();
  }
  /// The same, for a container that is known to need the lock.
  int published_size() const { return size_.load(std::memory_order_acquire); }
  /// When its oldest G became runnable, or `never`.
  Time oldest_since() const;
  /// If this is not null, it is used in place of the lock and all below.
  policy::ConcurrentQueue* concurrent() const { return concurrent_; }
  bool throttles() const { return throttled_ != nullptr; }

  // These need `lock` to be held. `size` shows their changes only after `publish`.

  int held_size() const { return count_ - withheld_; }
  void push(policy::G& g) {
    ++count_;
    if (is_fifo_) return fifo_.push(g);
    container_->push(g);
  }
  void push_linked(std::span<policy::G* const> gs) {
    count_ += static_cast<int>(gs.size());
    if (is_fifo_) return fifo_.push_linked(gs);
    container_->push_linked(gs);
  }
  G& pop() {
    --count_;
    if (first_ != nullptr) return static_cast<G&>(*std::exchange(first_, nullptr));
    return static_cast<G&>(is_fifo_ ? fifo_.pop() : container_->pop());
  }
  /// Undoes the last `pop`.
  void put_back(policy::G& g) {
    first_ = &g;
    ++count_;
  }
  void publish() { is_plain_ ? size_.store(count_, std::memory_order_release) : publish_more(); }

  detail::Lock lock{detail::Lock::Guards::scheduler};
  /// True for the inbox of a P that is retired or parked. `lock` guards it.
  bool closed = false;

 private:
  static constexpr int ask_container = -1;

  void publish_more();

  /// Whether its size is all that it has to publish.
  bool is_plain_;
  /// Whether the container is a `Fifo`. Its Gs are then in `fifo_`, on the lock's cache line.
  bool is_fifo_;
  platform::Atomic<int> size_{0};
  int count_ = 0;
  int withheld_ = 0;
  policy::G* first_ = nullptr;
  detail::LinkedGs fifo_;
  platform::Atomic<Time> oldest_since_{never};

  // These are read before the lock is taken, so they keep off the line that its holders write.
  alignas(platform::cache_line) std::unique_ptr<policy::SharedQueue> container_;
  policy::ConcurrentQueue* concurrent_;
  policy::ThrottledQueue* throttled_;
  SysmonMailbox& sysmon_;
  bool measures_waits_;

 public:
  /// The Ps to wake for work in a shared queue.
  Group* audience = nullptr;
};

}  // namespace gmplab::core
