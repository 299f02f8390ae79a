#pragma once

#include <csignal>

#include "platform/linux/mapping.hpp"

namespace gmplab::platform {

/// Memory for signal handlers, so that one can run when the stack in use has overflowed.
class SignalStack {
 public:
  /// While it lives, the calling thread's handlers run on the given stack.
  class Use {
   public:
    explicit Use(const SignalStack& stack);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();

   private:
    stack_t previous_{};
  };

  /// Throws std::bad_alloc.
  SignalStack();

 private:
  Mapping memory_;
};

}  // namespace gmplab::platform
