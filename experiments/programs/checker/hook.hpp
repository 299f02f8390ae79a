#pragma once

// Knows whose code is running, so that an exception, a crash or an endless loop gets a name.

#include <string>

#include "checker/outcome.hpp"

namespace gmplab::check {

/// The policy that some code belongs to.
struct Author {
  policy::Kind kind;
  /// As it is chosen: "steal=random".
  std::string name;
};

/// One call into a policy, while it lasts.
class Hook {
 public:
  /// `note` is for the report of a crash, an exception or a hang.
  Hook(const Author& author, const char* name, const char* note = "");
  Hook(const Hook&) = delete;
  Hook& operator=(const Hook&) = delete;
  ~Hook();

  /// Calls `code`, and ends the trial if it throws.
  template <class Code>
  decltype(auto) operator()(Code code) const {
    try {
      return code();
    } catch (...) {
      blame_exception();
    }
  }

  /// Ends the trial with "AUTHOR: `NAME` `deed`".
  [[noreturn]] void blame(Ending ending, std::string_view deed) const;

  /// From here on, a crash, an `exit` or a hang ends the trial with a report.
  static void set_traps();
  /// From here on, BadInput is an exception like any other, and no refusal.
  static void note_start();
  /// For a run that has stalled: ends the trial if some call has lasted for most of it.
  static void blame_any_that_is_stuck();

 private:
  static const Hook* running();
  static void on_crash(int signal);
  static void on_tick(int signal);

  [[noreturn]] void blame_exception() const;
  [[noreturn]] void blame_accident(Ending ending, std::string_view deed,
                                   std::string_view detail = {}) const;

  const Author& author_;
  const char* name_;
  const char* note_;
  /// Other simulated threads run, and call hooks, whenever this one uses the platform.
  const void* thread_;
  int began_;
  Hook* older_;
};

}  // namespace gmplab::check
