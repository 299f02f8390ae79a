#pragma once

// Tracks which hook is running, so that an exception, a crash or an endless loop can be blamed on
// it.

#include <string>

#include "checker/evidence/trial_process.hpp"

namespace gmplab::check {

/// Names the policy that owns a hook or a queue.
struct PolicyName {
  policy::Kind kind;
  /// As a user chooses it: "steal=random".
  std::string name;
};

/// Lives for the length of one call into a policy.
class HookCall {
 public:
  /// `note` is for the report of a crash, an exception or a hang.
  HookCall(const PolicyName& owner, const char* name, const char* note = "");
  HookCall(const HookCall&) = delete;
  HookCall& operator=(const HookCall&) = delete;
  ~HookCall();

  /// Calls `code`, and ends the trial if it throws.
  template <class Code>
  decltype(auto) operator()(Code code) const {
    try {
      return code();
    } catch (...) {
      blame_exception();
    }
  }

  /// Ends the trial with the message "POLICY: `HOOK` `deed`".
  [[noreturn]] void blame(Ending ending, std::string_view deed) const;

  /// From here on, a crash, an `exit` or a hang ends the trial with a report.
  static void set_traps();
  /// The run has started. A BadInput is now a fault, and no longer a way to refuse the settings.
  static void note_start();
  /// For a run that has stalled: ends the trial if the machine has refused a wait of some call, or
  /// if one has lasted for most of the run, or for a simulated second.
  static void blame_any_that_is_stuck(std::string_view report);

 private:
  static const HookCall* running();
  static void on_crash(int signal);
  static void on_tick(int signal);

  [[noreturn]] void blame_exception() const;
  [[noreturn]] void blame_accident(Ending ending, std::string_view deed,
                                   std::string_view detail = {}) const;

  const PolicyName& owner_;
  const char* name_;
  const char* note_;
  /// The simulated thread that makes the call. Others may be inside hooks at the same time.
  const void* thread_;
  /// In ticks of the host, and in simulated time.
  int began_;
  Time began_at_;
  HookCall* older_;
};

}  // namespace gmplab::check
