#include "platform/linux/signal_stack.hpp"

#include <sys/auxv.h>

namespace gmplab::platform {
namespace {

/// Enough for a handler of the program's, or a sanitizer's, that prints a backtrace.
constexpr std::size_t room_for_handlers = std::size_t{128} << 10U;

/// The kernel first saves the registers, whose size depends on the CPU: over 10 KiB with AMX.
/// A kernel too old to say answers 0.
std::size_t room_for_registers() {
  constexpr unsigned long at_minsigstksz = 51;  // Older C libraries lack the name.
  return getauxval(at_minsigstksz);
}

}  // namespace

SignalStack::SignalStack() : memory_(room_for_registers() + room_for_handlers) {}

SignalStack::Use::Use(const SignalStack& stack) {
  stack_t wanted{};
  wanted.ss_sp = stack.memory_.bytes().data();
  wanted.ss_size = stack.memory_.bytes().size();
  sigaltstack(&wanted, &previous_);
}

SignalStack::Use::~Use() { sigaltstack(&previous_, nullptr); }

}  // namespace gmplab::platform
