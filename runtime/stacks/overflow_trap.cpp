#include "stacks/overflow_trap.hpp"

#include <fmt/format.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

namespace gmplab::core {
namespace {

// Set before a run's threads start. A process has one run at a time.
OverflowTrap::FindOwner find_owner = nullptr;
struct sigaction previous_action;

std::uintptr_t stack_pointer(const void* interrupted) {
  const mcontext_t& registers = static_cast<const ucontext_t*>(interrupted)->uc_mcontext;
#if defined(__x86_64__)
  return registers.gregs[REG_RSP];
#else
  return registers.sp;
#endif
}

/// An overflow faults below the stack, in a frame. A stray pointer faults far from any frame.
bool is_overflow(Stack stack, std::uintptr_t address, std::uintptr_t stack_pointer) {
  // How far ahead of the stack pointer a push, a red zone or a compiler's probe can reach.
  constexpr std::uintptr_t reach = std::uintptr_t{64} << 10U;
  return address < reinterpret_cast<std::uintptr_t>(stack.data()) &&
         address + reach >= stack_pointer;
}

void pass_on(int signal, siginfo_t* info, void* interrupted) {
  if (previous_action.sa_handler == SIG_DFL || previous_action.sa_handler == SIG_IGN) {
    // A real fault comes again when this handler returns; a signal that was sent does not.
    sigaction(signal, &previous_action, nullptr);
    if (info->si_code <= 0) raise(signal);
  } else if ((previous_action.sa_flags & SA_SIGINFO) != 0) {
    previous_action.sa_sigaction(signal, info, interrupted);
  } else {
    previous_action.sa_handler(signal);
  }
}

void on_fault(int signal, siginfo_t* info, void* interrupted) {
  const std::optional<StackOwner> owner = info->si_code > 0 ? find_owner() : std::nullopt;
  if (owner && is_overflow(owner->stack, reinterpret_cast<std::uintptr_t>(info->si_addr),
                           stack_pointer(interrupted))) {
    report_overflow(*owner);
  }
  pass_on(signal, info, interrupted);
}

}  // namespace

void report_overflow(const StackOwner& owner) {
  // Formatting into a fixed buffer takes no lock and allocates nothing.
  std::array<char, 1024> text{};
  const auto result = fmt::format_to_n(
      text.data(), text.size(),
      "gmplab: stack overflow in G {}, spawned at {}:{}. Its stack is {}KiB; raise the setting "
      "stack.size, or GoOptions::stack_size for this G.\n",
      owner.id, owner.site.file, owner.site.line, owner.stack.size() >> 10U);
  [[maybe_unused]] const ssize_t written =
      write(STDERR_FILENO, text.data(), std::min(result.size, text.size()));
  std::abort();
}

OverflowTrap::OverflowTrap(FindOwner running_g) {
  find_owner = running_g;
  struct sigaction action {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &previous_action);
}

OverflowTrap::~OverflowTrap() { sigaction(SIGSEGV, &previous_action, nullptr); }

}  // namespace gmplab::core
