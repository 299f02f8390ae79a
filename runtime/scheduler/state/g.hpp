#pragma once

#include <cstdint>
#include <gmplab/detail/closure.hpp>
#include <gmplab/detail/park.hpp>
#include <gmplab/g_local.hpp>
#include <gmplab/policy/policy.hpp>

#include "context/context.hpp"
#include "stacks/stack_pool.hpp"
#include "trace/event.hpp"

namespace gmplab::core {

struct G;
struct M;

/// What a G needs only once it has run. It lies at the top of the G's own stack.
struct Frame {
  Frame(Stack stack, G& owner, std::uint32_t asked_kib)
      : stack(stack), owner(&owner), asked_kib(asked_kib) {}

  void prefetch() const { platform::prefetch(this, sizeof(Frame)); }
  /// The saved registers, and the innermost calls above them.
  void prefetch_registers() const {
    if (in_use.load(std::memory_order_acquire) != 0) return;
    platform::prefetch(context.stack_pointer(), 3 * platform::cache_line);
  }

  Context context;
  /// 1 while an M is still on the stack of a G that others can find. See dispatch.hpp.
  platform::Atomic<std::uint32_t> in_use{0};
  Stack stack;
  /// Null once the G has exited.
  G* owner;
  /// Its `GLocal` values, newest first.
  detail::Local* locals = nullptr;
  /// While the G `is_tied`: to which M, and whether that is because it was stopped by force.
  M* tied_m = nullptr;
  bool is_displaced = false;
  /// The `stack_kib` of the G that it was made for.
  std::uint32_t asked_kib;
};

/// A goroutine. It belongs to one thread, queue or wait list at a time. Passing it on always goes
/// through a lock or an atomic, so its own fields need neither.
struct alignas(platform::cache_line) G : policy::G {
  enum class State : std::uint8_t { free, runnable, running, in_call, waiting };

  Site site() const { return {file, line}; }
  /// True for a G of the collector between its jobs. Such a G is neither deadlocked nor abandoned.
  bool rests() const {
    return state == State::waiting && waits_for == detail::WaitReason::collector;
  }

  void prefetch() const { platform::prefetch(this, sizeof(G)); }

  State state = State::free;
  detail::WaitReason waits_for{};
  /// In a shared queue: a G a few places behind this one, to prefetch as this one leaves; or null.
  const G* follower = nullptr;

  const char* file = nullptr;
  /// Null until the G first runs.
  Frame* frame = nullptr;
  /// When it became runnable, if this wait is being timed; else `never`. A policy's thread may read
  /// it at any moment, which is safe because the memory of a G is never freed during a run.
  platform::Atomic<Time> runnable_since{never};
  int line = 0;
  /// 0 for the run's `stack.size`.
  std::uint32_t stack_kib = 0;

  // These take the place of one pointer, which aligns the bytes of `function`.
  alignas(std::max_align_t) std::int16_t last_node = none;
  /// Whether only one M can run it. See tied.hpp.
  bool is_tied = false;
  /// A G that is not preemptible still stops when the world does, and at the end of the run.
  bool preemptible = true;
  /// What the time that it runs counts as in the time split.
  Activity activity = Activity::running;

  detail::Closure function;
};

/// `never` for null.
inline Time runnable_since(const policy::G* g) {
  return g != nullptr ? static_cast<const G*>(g)->runnable_since.load() : never;
}

static_assert(sizeof(G) <= 192, "this is all that a queued G costs");

}  // namespace gmplab::core
