#pragma once

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "platform/sim/kernel/fiber.hpp"

namespace gmplab::sim {

/// Who waits in the kernel on which word, in order of arrival.
class Futexes {
 public:
  void add_waiter(Fiber& thread, const void* word) {
    thread.futex = word;
    waiters_[word].push_back(&thread);
  }

  /// Does nothing if the thread has been woken.
  void remove_waiter(Fiber& thread) {
    if (thread.futex == nullptr) return;
    const auto entry = waiters_.find(std::exchange(thread.futex, nullptr));
    entry->second.erase(std::ranges::find(entry->second, &thread));
    if (entry->second.empty()) waiters_.erase(entry);
  }

  /// A word may be destroyed while another thread is inside `futex_wake` on it. That wake-up must
  /// reach nobody, or the result would depend on what the allocator puts at the address next. So
  /// the waker registers its pointer here, and `forget` sets it to null.
  void begin_wake(const void*& word) { on_the_way_.push_back(&word); }

  /// Removes and returns the oldest waiter, if there is one.
  Fiber* finish_wake(const void*& word) {
    std::erase(on_the_way_, &word);
    const auto entry = waiters_.find(word);
    if (entry == waiters_.end()) return nullptr;
    Fiber* const oldest = entry->second.front();
    remove_waiter(*oldest);
    return oldest;
  }

  bool has_waiter(const void* word) const { return waiters_.contains(word); }
  bool is_waking() const { return !on_the_way_.empty(); }

  void forget(const void* word) {
    for (const void** target : on_the_way_) {
      if (*target == word) *target = nullptr;
    }
  }

 private:
  std::unordered_map<const void*, std::vector<Fiber*>> waiters_;
  std::vector<const void**> on_the_way_;
};

}  // namespace gmplab::sim
