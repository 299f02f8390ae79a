#pragma once

// Updates that need no atomic instruction while one thread does everything.
//
// An atomic update takes longer than a switch of Gs, and a round trip over two channels makes
// twelve. They guard against other threads, which are often all asleep. So the threads that update
// `SoloAtomic`s are counted, as the *company*. An M joins at its first update and leaves before it
// sleeps. Any other thread joins for one update, or for the life of an `InCompany`.
//
// An M that finds itself alone in the company becomes the *soloist*. Its updates are then a plain
// load and a plain store, and the next thread to join pays for ending that:
//
//     The soloist (`update`):           A thread that joins (solo.cpp):
//       1. says that it is updating       1. says that the solo is ending
//       2. passes no barrier              2. makes every thread pass a barrier
//       3. looks whether it is ending     3. waits while the soloist is updating
//
// That costs as much as some hundreds of atomic updates. So an M makes `solo.after` of those before
// each solo, and even a solo that ends at once loses little. No decision depends on any of this.

#include <atomic>
#include <cstdint>
#include <gmplab/detail/runtime_call.hpp>

namespace gmplab::detail {

struct alignas(platform::cache_line) Solo {
  /// Any other value of `soloist` is the address of its `ThreadStatus`.
  static constexpr std::uintptr_t nobody = 1, ending = 2;

  platform::Atomic<std::uintptr_t> soloist{nobody};
  /// Only the soloist writes it.
  platform::Atomic<std::uint32_t> is_updating{0};
  /// The number of threads in the company.
  alignas(platform::cache_line) platform::Atomic<int> company{0};
};
extern constinit Solo solo;

inline std::uintptr_t as_soloist(const ThreadStatus* thread) {
  return reinterpret_cast<std::uintptr_t>(thread);
}

/// It may cease to be at any moment.
inline bool is_soloist() { return solo.soloist.peek() == as_soloist(ThreadStatus::current()); }

/// Joins the company if the calling thread is not in it, and else tries to begin a solo.
[[gnu::cold]] void join_or_begin_solo(ThreadStatus* thread) noexcept;
/// For a thread that is no M, after each call of that.
[[gnu::cold]] void end_visit_to_company() noexcept;

template <class Atomically>
[[gnu::noinline, gnu::cold]] auto update_in_company(Atomically atomically) noexcept {
  ThreadStatus* const thread = ThreadStatus::current();
  join_or_begin_solo(thread);
  const auto result = atomically();
  if (thread == nullptr) end_visit_to_company();
  return result;
}

/// Calls `plainly` on the soloist and `atomically` on any other thread, and returns its result.
template <class Plainly, class Atomically>
[[gnu::always_inline]] inline auto update(Plainly plainly, Atomically atomically) noexcept {
  ThreadStatus* const thread = ThreadStatus::current();
  if (solo.soloist.peek() == as_soloist(thread)) [[likely]] {
    solo.is_updating.store(1, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (solo.soloist.load(std::memory_order_relaxed) == as_soloist(thread)) [[likely]] {
      const auto result = plainly();
      solo.is_updating.store(0, std::memory_order_release);
      return result;
    }
    solo.is_updating.store(0, std::memory_order_release);
  }
  if (thread == nullptr || --thread->updates_before_solo <= 0) return update_in_company(atomically);
  return atomically();
}

/// While it lives, the calling thread is in the company, so no other is the soloist.
class InCompany {
 public:
  InCompany();
  InCompany(const InCompany&) = delete;
  InCompany& operator=(const InCompany&) = delete;
  ~InCompany();
};

}  // namespace gmplab::detail
