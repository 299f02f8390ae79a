#include "checker/guards/hook_call.hpp"

#include <sys/time.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <gmplab/errors.hpp>
#include <gmplab/platform/stamp.hpp>
#include <gmplab/platform/thread.hpp>

namespace gmplab::check {
namespace {

// Hangs are timed in ticks of a host timer. All ticks that pass while the process waits for a CPU
// count as one, so a busy host is not mistaken for a hang.
constexpr timeval tick = {.tv_sec = 0, .tv_usec = 10'000};
constexpr int most_ticks_in_a_hook = 200;
constexpr int most_ticks_in_a_trial = 6000;

std::atomic<int> ticks = 0;
/// The calls that have not returned, newest first.
std::atomic<HookCall*> newest = nullptr;
bool started = false;

void trap(int signal, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK | SA_RESTART;
  sigfillset(&action.sa_mask);
  sigaction(signal, &action, nullptr);
}

}  // namespace

HookCall::HookCall(const PolicyName& owner, const char* name, const char* note)
    : owner_(owner),
      name_(name),
      note_(note),
      thread_(platform::thread_word()),
      began_(ticks),
      began_at_(platform::stamp()),
      older_(newest) {
  newest.store(this, std::memory_order_release);
  ++trial_result().calls[static_cast<std::size_t>(owner.kind)];
}

HookCall::~HookCall() {
  if (newest == this) {
    newest.store(older_, std::memory_order_release);
    return;
  }
  HookCall* newer = newest;
  while (newer->older_ != this) newer = newer->older_;
  newer->older_ = older_;
}

const HookCall* HookCall::running() {
  const HookCall* hook = newest;
  while (hook != nullptr && hook->thread_ != platform::thread_word()) hook = hook->older_;
  return hook;
}

void HookCall::blame(Ending ending, std::string_view deed) const {
  trial_result().message << owner_.name << ": `" << name_ << "` ";
  conclude(ending, deed);
}

void HookCall::blame_accident(Ending ending, std::string_view deed, std::string_view detail) const {
  trial_result().message << owner_.name << ": `" << name_ << "` " << deed << detail;
  if (*note_ != '\0') trial_result().message << "\n";
  conclude(ending, note_);
}

void HookCall::blame_exception() const {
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

void HookCall::on_crash(int signal) {
  if (const HookCall* hook = running()) {
    hook->blame_accident(Ending::crash, "crashed: ", strsignal(signal));
  }
  trial_result().message << "the run crashed outside any hook: ";
  conclude(Ending::crash, strsignal(signal));
}

void HookCall::on_tick(int /*signal*/) {
  ++ticks;
  const HookCall* hook = running();
  if (hook != nullptr && ticks - hook->began_ > most_ticks_in_a_hook) {
    hook->blame_accident(Ending::hang, "does not return");
  }
  if (ticks > most_ticks_in_a_trial) conclude(Ending::hang, "the run took the host over a minute");
}

void HookCall::blame_any_that_is_stuck(std::string_view report) {
  if (const HookCall* hook = running(); hook != nullptr && hook->thread_ != nullptr) {
    hook->blame_accident(Ending::hang, "does not return: ", report);
  }
  for (const HookCall* hook = newest; hook != nullptr; hook = hook->older_) {
    if (platform::stamp() - hook->began_at_ > std::chrono::seconds(1)) {
      hook->blame_accident(Ending::hang,
                           "does not return: its thread is stuck, perhaps on a std::mutex");
    }
    const int age = ticks - hook->began_;
    if (age > 2 && age > ticks / 2) hook->blame_accident(Ending::hang, "does not return");
  }
}

void HookCall::note_start() { started = true; }

void HookCall::set_traps() {
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT}) {
    trap(signal, on_crash);
  }
  std::atexit([] {
    if (const HookCall* hook = running()) hook->blame_accident(Ending::crash, "called exit");
  });
  trap(SIGALRM, on_tick);
  const itimerval period{tick, tick};
  setitimer(ITIMER_REAL, &period, nullptr);
}

}  // namespace gmplab::check
