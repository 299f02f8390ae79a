#pragma once

#include <cstddef>
#include <span>

namespace gmplab::core {

/// A place where execution can stop and later go on, perhaps on another thread. Each context has
/// its own C++ exception state. A default one stands for whatever stack first switches away
/// through it, such as a thread's own.
class Context {
 public:
  using Entry = void (*)(void* argument);

  /// Makes the first switch to this context call `entry` on `stack`. It must end with `leave_for`.
  void prepare(std::span<std::byte> stack, Entry entry, void* argument);

  /// Saves the caller here and goes on in `next`. Returns when something switches back.
  void switch_to(Context& next);

  /// Goes on in `next` for good. This context and its stack can be used again once `next` runs.
  [[noreturn]] void leave_for(Context& next);

  /// Forgets a prepared context that will never finish, so that its stack can be used again.
  /// What its frames and its `belongings` elsewhere point to is not reported as a leak.
  void abandon(std::span<const std::byte> belongings = {});

 private:
  /// The Itanium C++ ABI's record of a thread's exceptions.
  struct Exceptions {
    void* caught = nullptr;
    unsigned int uncaught = 0;
  };
  struct Switch;

  void* saved_ = nullptr;
  Exceptions exceptions_;
  /// The context that is switching to this one.
  Context* previous_ = nullptr;
  /// Set from `prepare` until the first switch here.
  Entry entry_ = nullptr;
  void* argument_ = nullptr;

  // Only the sanitizers use these.
  std::span<const std::byte> stack_;
  [[maybe_unused]] void* sanitizer_state_ = nullptr;
  [[maybe_unused]] bool finished_ = false;
};

}  // namespace gmplab::core
