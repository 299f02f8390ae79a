#include "checker/hook.hpp"

#include <sys/time.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <gmplab/errors.hpp>
#include <gmplab/platform/thread.hpp>

namespace gmplab::check {
namespace {

// Ticks of the host's clock. Those that pass while the process waits for a CPU count as one, so a
// busy host does not make a hang.
constexpr timeval tick = {.tv_sec = 0, .tv_usec = 10'000};
constexpr int most_ticks_in_a_hook = 200;
constexpr int most_ticks_in_a_trial = 6000;

std::atomic<int> ticks = 0;
/// The calls that have not returned, newest first.
std::atomic<Hook*> newest = nullptr;
bool started = false;

void trap(int signal, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK | SA_RESTART;
  sigfillset(&action.sa_mask);
  sigaction(signal, &action, nullptr);
}

}  // namespace

Hook::Hook(const Author& author, const char* name, const char* note)
    : author_(author),
      name_(name),
      note_(note),
      thread_(platform::thread_word()),
      began_(ticks),
      older_(newest) {
  newest.store(this, std::memory_order_release);
  ++outcome().calls[static_cast<std::size_t>(author.kind)];
}

Hook::~Hook() {
  if (newest == this) {
    newest.store(older_, std::memory_order_release);
    return;
  }
  Hook* newer = newest;
  while (newer->older_ != this) newer = newer->older_;
  newer->older_ = older_;
}

const Hook* Hook::running() {
  const Hook* hook = newest;
  while (hook != nullptr && hook->thread_ != platform::thread_word()) hook = hook->older_;
  return hook;
}

void Hook::blame(Ending ending, std::string_view deed) const {
  outcome().message << author_.name << ": `" << name_ << "` ";
  conclude(ending, deed);
}

void Hook::blame_accident(Ending ending, std::string_view deed, std::string_view detail) const {
  outcome().message << author_.name << ": `" << name_ << "` " << deed << detail;
  if (*note_ != '\0') outcome().message << "\n";
  conclude(ending, note_);
}

void Hook::blame_exception() const {
  try {
    throw;
  } catch (const BadInput& error) {
    if (!started) conclude(Ending::refused, error.what());
    blame_accident(Ending::exception, "threw: ", error.what());
  } catch (const std::exception& error) {
    blame_accident(Ending::exception, "threw: ", error.what());
  } catch (...) {
    blame_accident(Ending::exception, "threw something that is no std::exception");
  }
}

void Hook::on_crash(int signal) {
  if (const Hook* hook = running()) {
    hook->blame_accident(Ending::crash, "crashed: ", strsignal(signal));
  }
  outcome().message << "the run crashed outside any hook: ";
  conclude(Ending::crash, strsignal(signal));
}

void Hook::on_tick(int /*signal*/) {
  ++ticks;
  const Hook* hook = running();
  if (hook != nullptr && ticks - hook->began_ > most_ticks_in_a_hook) {
    hook->blame_accident(Ending::hang, "does not return");
  }
  if (ticks > most_ticks_in_a_trial) conclude(Ending::hang, "the run took the host over a minute");
}

void Hook::blame_any_that_is_stuck() {
  for (const Hook* hook = newest; hook != nullptr; hook = hook->older_) {
    const int age = ticks - hook->began_;
    if (age > 2 && age > ticks / 2) hook->blame_accident(Ending::hang, "does not return");
  }
}

void Hook::note_start() { started = true; }

void Hook::set_traps() {
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT}) {
    trap(signal, on_crash);
  }
  std::atexit([] {
    if (const Hook* hook = running()) hook->blame_accident(Ending::crash, "called exit");
  });
  trap(SIGALRM, on_tick);
  const itimerval period{tick, tick};
  setitimer(ITIMER_REAL, &period, nullptr);
}

}  // namespace gmplab::check
