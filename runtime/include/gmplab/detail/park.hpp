#pragma once

#include <cstdint>
#include <gmplab/detail/lock.hpp>
#include <gmplab/detail/runtime_call.hpp>
#include <utility>

// What the scheduler offers to channels, mutexes and their kin.

namespace gmplab::detail {

enum class WaitReason : std::uint8_t {
  send,
  receive,
  select,
  wait_group,
  mutex,
  rw_mutex,
  cond,
  once,
  semaphore,
  join,
  io,
  collector,
  sleep,
  timer
};

/// Counts the runs of this process that have ended.
struct alignas(platform::cache_line) RunCount : platform::Atomic<std::uint32_t> {};
extern constinit RunCount runs_ended;
inline std::uint32_t run_number() { return runs_ended.load(); }

/// Spans each use of a wait list. For a G it is a `RuntimeCall`. And it keeps a run from freeing
/// the stacks of its parked Gs while a foreign thread is reaching for one.
class Visit {
 public:
  Visit() : Visit(ThreadStatus::current()) {}
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  [[gnu::always_inline]] ~Visit() {
    if (foreign_) end();
  }

  bool is_foreign() const { return foreign_; }

 private:
  explicit Visit(ThreadStatus* thread) : call_(thread), foreign_(thread == nullptr) {
    if (foreign_) begin();
  }

  [[gnu::cold]] static void begin();
  [[gnu::cold]] static void end();

  RuntimeCall call_;
  bool foreign_;
};

/// A parked G's entry in a wait list. It lives on that G's stack.
struct Waiter {
  /// Throws std::logic_error unless the caller is a G that can park.
  Waiter() : g(running_thread("waiting").g) {}

  core::G* g;
  Waiter* next = nullptr;
  /// Means nothing for the first of a list.
  Waiter* previous = nullptr;
  /// For a channel: the value to send, or the place for the one received.
  void* value = nullptr;
  /// For a channel: whether the value changed hands.
  bool served = false;
  bool listed = false;
};

/// Parks the calling G. `held` is released only once the G counts as waiting, so whoever finds
/// the G under that lock can ready it at once. A `RuntimeCall` must span the lock and this call.
void park(Lock& held, WaitReason reason);

/// Makes a parked G runnable. Any thread may call it, with no runtime lock held.
void ready(core::G& g);

/// Lets the G in the next slot run, and queues the calling G as near by as the policy allows.
void step_back();

/// The rare part of `checkpoint_if_g`.
void stop_if_g();
/// Like `checkpoint`, but does nothing on a foreign thread.
inline void checkpoint_if_g() {
  const ThreadStatus* const thread = ThreadStatus::current();
  if (thread != nullptr && thread->may_have_to_stop()) [[unlikely]] {
    stop_if_g();
  }
}

/// Waiters in order of arrival. The owner's lock guards it.
class WaitList {
 public:
  bool empty() {
    // Gs that an earlier run abandoned are gone, along with the stacks that held their entries.
    if (first_ != nullptr && run_ != run_number()) [[unlikely]] {
      first_ = nullptr;
    }
    return first_ == nullptr;
  }

  void push_back(Waiter& waiter) {
    if (empty()) return push_front(waiter);
    waiter.listed = true;
    waiter.next = nullptr;
    waiter.previous = last_;
    last_->next = &waiter;
    last_ = &waiter;
  }

  void push_front(Waiter& waiter) {
    if (empty()) {
      last_ = &waiter;
      run_ = run_number();
    } else {
      first_->previous = &waiter;
    }
    waiter.listed = true;
    waiter.next = first_;
    first_ = &waiter;
  }

  /// The oldest waiter, or null.
  Waiter* front() { return empty() ? nullptr : first_; }
  Waiter* pop() {
    if (empty()) return nullptr;
    Waiter* oldest = first_;
    first_ = oldest->next;
    oldest->listed = false;
    return oldest;
  }

  /// Does nothing if the waiter has been popped. It must not be in another list.
  void remove(Waiter& waiter) {
    if (!std::exchange(waiter.listed, false)) return;
    if (&waiter == first_) {
      first_ = waiter.next;
    } else {
      waiter.previous->next = waiter.next;
      (&waiter == last_ ? last_ : waiter.next->previous) = waiter.previous;
    }
  }

  /// Readies every waiter, front first. For a list that was moved out from under its lock.
  void ready_all() {
    while (Waiter* waiter = pop()) ready(*waiter->g);
  }

 private:
  Waiter* first_ = nullptr;
  Waiter* last_ = nullptr;
  std::uint32_t run_ = 0;
};

}  // namespace gmplab::detail
