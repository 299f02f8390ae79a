#include "stacks/overflow_trap.hpp"

#include <fmt/format.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <span>

namespace gmplab::core {
namespace {

// Set before a run's threads start. A process has one run at a time.
OverflowTrap::FindOwner find_owner = nullptr;
std::atomic<const StackPool*> pool = nullptr;
std::array<struct sigaction, NSIG> previous_actions;

/// A guard raises only the first. A G whose stack has been damaged may die of any.
std::span<const int> signals_for(const StackPool& stacks) {
  static constexpr std::array fatal = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
  return {fatal.data(), stacks.has_canaries() ? fatal.size() : 1};
}

std::optional<Stack> first_overrun() {
  const StackPool* stacks = pool.load();
  return stacks != nullptr ? stacks->first_overrun() : std::nullopt;
}

/// Formatting into a fixed buffer takes no lock and allocates nothing.
template <class... Arguments>
[[noreturn]] void abort_with(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  pool.store(nullptr);  // The abort is not to be explained a second time.
  std::array<char, 1024> text{};
  const auto result =
      fmt::format_to_n(text.data(), text.size(), format, std::forward<Arguments>(arguments)...);
  [[maybe_unused]] const ssize_t written =
      write(STDERR_FILENO, text.data(), std::min(result.size, text.size()));
  std::abort();
}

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
  const struct sigaction& previous_action = previous_actions[signal];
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
  const bool is_fault = signal == SIGSEGV && info->si_code > 0;
  const std::optional<StackOwner> owner = is_fault ? find_owner() : std::nullopt;
  if (owner && is_overflow(owner->stack, reinterpret_cast<std::uintptr_t>(info->si_addr),
                           stack_pointer(interrupted))) {
    report_overflow(*owner);
  }
  report_any_overrun();
  pass_on(signal, info, interrupted);
}

}  // namespace

void report_overflow(const StackOwner& owner) {
  // This G may be the victim of an overflow that began in a stack above its own.
  const std::optional<Stack> first = first_overrun();
  if (first && first->data() != owner.stack.data()) report_overrun(*first);
  abort_with(
      "gmplab: stack overflow in G {}, spawned at {}:{}. Its stack is {}KiB; raise the setting "
      "stack.size, or GoOptions::stack_size for this G.\n",
      owner.id, owner.site.file, owner.site.line, owner.stack.size() >> 10U);
}

void report_overrun(Stack stack) {
  abort_with(
      "gmplab: stack overflow in a G whose stack is {}KiB; raise the setting stack.size, or "
      "GoOptions::stack_size for that G. To learn which G it is, set stack.guard=mprotect.\n",
      stack.size() >> 10U);
}

void report_any_overrun() {
  if (const std::optional<Stack> stack = first_overrun()) report_overrun(*stack);
}

OverflowTrap::OverflowTrap(const StackPool& stacks, FindOwner running_g)
    : signals_(signals_for(stacks)) {
  [[maybe_unused]] static const int registered = std::atexit(report_any_overrun);
  find_owner = running_g;
  pool.store(&stacks);
  struct sigaction action {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int signal : signals_) sigaction(signal, &action, &previous_actions[signal]);
}

OverflowTrap::~OverflowTrap() {
  report_any_overrun();
  for (const int signal : signals_) sigaction(signal, &previous_actions[signal], nullptr);
  pool.store(nullptr);
}

}  // namespace gmplab::core
