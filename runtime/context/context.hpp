#pragma once

#include <cfenv>
#include <cstddef>
#include <span>

namespace gmplab::core {

/// A place where execution can stop and later go on, perhaps on another thread. Each context has
/// its own C++ exception state and floating-point modes. A default one stands for whatever stack
/// first switches away through it, such as a thread's own. Boost.Context makes every switch.
class Context {
 public:
  /// The whole life of a prepared context. It returns the context that goes on in its place. Once
  /// that one runs, the finished context and its stack can be used again.
  using Entry = Context& (*)(void* argument);
  /// Returns the context to run next, or null if there will be no more.
  using Chooser = Context* (*)(void* argument);

  /// Makes the first switch to this context call `entry` on `stack`.
  void prepare(std::span<std::byte> stack, Entry entry, void* argument);

  /// Saves the caller here and goes on in `next`. Returns when something switches back.
  void switch_to(Context& next);

  /// Does the same as `while (Context* next = choose(argument)) switch_to(*next);`, but the CPU
  /// goes on predicting the returns of the contexts that take turns, which makes it faster.
  /// `choose` runs on the caller's stack, but does not see the caller's exceptions.
  void switch_to_each(Chooser choose, void* argument);

  /// About where it stopped, for a prefetch.
  const void* stack_pointer() const { return saved_; }

  /// Forgets a prepared context that will never finish, so that its stack can be used again.
  /// What its frames and its `belongings` elsewhere point to is not reported as a leak.
  void abandon(std::span<const std::byte> belongings = {});

 private:
  struct Switch;

  /// Boost's handle for the registers, which lie on this context's stack.
  void* saved_ = nullptr;
  /// The context that is switching to this one.
  Context* previous_ = nullptr;
  /// Set from `prepare` until the first switch here.
  Entry entry_ = nullptr;
  /// Set during `switch_to_each`.
  Chooser choose_ = nullptr;
  /// For `entry_` or `choose_`.
  void* argument_ = nullptr;
  /// The address of the instruction at which the loop in `switch_to_each` goes on after a turn.
  const void* loop_address_ = nullptr;

#ifndef __x86_64__
  /// On some CPUs, AArch64 among them, Boost does not switch the floating-point modes.
  femode_t modes_{};
#endif
#if defined(GMPLAB_ADDRESS_SANITIZER)
  std::span<const std::byte> stack_;
  /// The frames that ASan has moved off the stack.
  void* fake_stack_ = nullptr;
#elif defined(GMPLAB_THREAD_SANITIZER)
  void* tsan_fiber_ = nullptr;
  bool finished_ = false;
#endif
};

}  // namespace gmplab::core
