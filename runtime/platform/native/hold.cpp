#include "platform/native/hold.hpp"

#include <gnu/libc-version.h>
#include <link.h>
#include <sys/auxv.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <gmplab/platform/thread.hpp>
#include <span>

namespace gmplab::platform {
namespace {

/// The addresses of one loaded library.
struct Extent {
  bool holds(std::uintptr_t address) const { return begin <= address && address < end; }

  std::uintptr_t begin = UINTPTR_MAX;
  std::uintptr_t end = 0;
};

Extent library_at(std::uintptr_t address) {
  struct Search {
    std::uintptr_t address;
    Extent found;
  } search{address, {}};
  const auto visit = [](dl_phdr_info* library, std::size_t /*size*/, void* argument) {
    Extent extent;
    for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD) continue;
      extent.begin = std::min(extent.begin, library->dlpi_addr + segment.p_vaddr);
      extent.end = std::max(extent.end, library->dlpi_addr + segment.p_vaddr + segment.p_memsz);
    }
    auto& [wanted, found] = *static_cast<Search*>(argument);
    if (extent.holds(wanted)) found = extent;
    return 0;
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

std::uintptr_t instruction_of(const void* interrupted) {
  const mcontext_t& registers = static_cast<const ucontext_t*>(interrupted)->uc_mcontext;
#if defined(__x86_64__)
  return registers.gregs[REG_RIP];
#else
  return registers.pc;
#endif
}

/// Code in which a thread may have a lock that the scheduler needs, to allocate memory or to start
/// a thread. Held there, it could keep the very thread waiting that has to let it go on.
constinit std::array<Extent, 4> unsafe_code;
struct sigaction previous_action;
constinit thread_local const Hold* own_hold = nullptr;

void pass_on(int signal, siginfo_t* info, void* interrupted) {
  if (previous_action.sa_handler == SIG_DFL || previous_action.sa_handler == SIG_IGN) return;
  (previous_action.sa_flags & SA_SIGINFO) != 0
      ? previous_action.sa_sigaction(signal, info, interrupted)
      : previous_action.sa_handler(signal);
}

}  // namespace

void Hold::accept_on_this_thread() {
  own_hold = this;
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGURG);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

void Hold::request(pthread_t thread, const Atomic<std::uint32_t>& word, std::uint32_t value) {
  [[maybe_unused]] static const bool installed = (install_handler(), true);
  value_.store(value);
  word_.store(&word);
  pthread_kill(thread, SIGURG);
}

void Hold::install_handler() {
  // The allocator, the C library, the loader, and the kernel's clock, which allocators call.
  unsafe_code = {library_at(reinterpret_cast<std::uintptr_t>(&std::malloc)),
                 library_at(reinterpret_cast<std::uintptr_t>(&gnu_get_libc_version)),
                 library_at(getauxval(AT_BASE)), library_at(getauxval(AT_SYSINFO_EHDR))};
  struct sigaction action {};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  sigaction(SIGURG, nullptr, &previous_action);
  sigaction(SIGURG, &action, nullptr);
}

void Hold::on_signal(int signal, siginfo_t* info, void* interrupted) {
  const Atomic<std::uint32_t>* word = own_hold != nullptr ? own_hold->word_.load() : nullptr;
  if (word == nullptr || info->si_code != SI_TKILL) return pass_on(signal, info, interrupted);

  const auto is_here = [&](const Extent& code) { return code.holds(instruction_of(interrupted)); };
  if (std::ranges::any_of(unsafe_code, is_here)) return;
  const std::uint32_t value = own_hold->value_.load();
  while (word->load() == value) futex_wait(*word, value);
}

}  // namespace gmplab::platform
