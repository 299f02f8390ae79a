#pragma once

#include <gmplab/detail/linked_gs.hpp>
#include <gmplab/policy/policy.hpp>
#include <span>
#include <stdexcept>

// The containers that a queue policy can replace.

namespace gmplab::policy {

/// A P's own queue. It synchronises itself, through `gmplab::Atomic`.
class LocalQueue {
 public:
  virtual ~LocalQueue() = default;

  /// Owner only. Takes Gs from the front of `gs` while there is room, and returns how many.
  virtual int push(std::span<G* const> gs) = 0;
  /// The same for one G, as most pushes are. It is worth overriding only for speed.
  virtual bool push_one(G& g) {
    G* const one = &g;
    return push({&one, 1}) == 1;
  }
  /// Owner only. Null if empty.
  virtual G* pop() = 0;
  /// Any thread. Moves up to `into.size()` Gs out, and returns how many. It may return 0 after
  /// losing a race: the caller then looks at `size` again.
  virtual int steal(std::span<G*> into) = 0;
  /// Any thread.
  virtual int size() const = 0;
  /// Any thread. How many of those `steal` can give, for a queue that keeps some for its owner. It
  /// may grow only in a push, and is not 0 for a queue that is full.
  virtual int stealable() const { return size(); }
  /// Any thread, for `View::oldest_wait`. The G that has been here longest, or null. It may have
  /// left by the time that this returns.
  virtual const G* oldest() const { throw std::logic_error("this LocalQueue has no `oldest`"); }
};

/// A queue that many Ps use. The core calls it with a lock held, and keeps count of its Gs.
class SharedQueue {
 public:
  virtual ~SharedQueue() = default;

  virtual void push(G& g) = 0;
  /// Gs that the core has linked in this order before taking the lock.
  virtual void push_linked(std::span<G* const> gs) {
    for (G* g : gs) push(*g);
  }
  /// Never called on an empty queue.
  virtual G& pop() = 0;
  /// For `View::oldest_wait_shared`. The G that has been here longest, or null.
  virtual const G* oldest() { throw std::logic_error("this SharedQueue has no `oldest`"); }
};

// Neither of the next two can be shared queue 0 if its lock covers anything else: see `Layout`.

/// A shared queue that can decline to give a G until some time. Ps take one G at a time from it.
class ThrottledQueue : public SharedQueue {
 public:
  /// Until when the queue is to look empty; any time that has passed, if it is not. Asked while it
  /// has Gs: after each push and pop, and by sysmon once the last answer's time has come.
  virtual Time closed_until() = 0;
};

/// A shared queue that synchronises itself, through `gmplab::Atomic`. The core takes no lock and
/// keeps no count for it, and any thread may make any call.
class ConcurrentQueue : public SharedQueue {
 public:
  /// Null if empty, or after losing a race: the caller then looks at `size` again.
  virtual G* try_pop() = 0;
  /// It must count every G whose `push` has returned and that has not been popped.
  virtual int size() const = 0;

 private:
  G& pop() final { throw std::logic_error("a ConcurrentQueue has `try_pop` in place of `pop`"); }
};

/// First in, first out, linked through the Gs themselves. The core keeps the ends of this one
/// beside the queue's lock, so that a push or a pop moves one cache line.
class alignas(platform::cache_line) Fifo final : public SharedQueue {
 public:
  void push(G& g) override { gs_.push(g); }
  void push_linked(std::span<G* const> gs) override { gs_.push_linked(gs); }
  G& pop() override { return gs_.pop(); }
  const G* oldest() override { return gs_.first; }

 private:
  detail::LinkedGs gs_;
};

}  // namespace gmplab::policy
