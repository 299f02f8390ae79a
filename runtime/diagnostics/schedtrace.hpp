#pragma once

#include "scheduler/scheduler.hpp"

namespace gmplab::core {

/// Prints the line of the setting `schedtrace`, in Go's format. It works on sysmon's thread.
class SchedTrace {
 public:
  SchedTrace(Scheduler& s, Time now)
      : s_(s), start_(now), next_line_(s.settings.schedtrace_period > Duration(0) ? now : never) {}

  Time next_line() const { return next_line_; }
  void print_if_due(Time now);

 private:
  Scheduler& s_;
  Time start_;
  Time next_line_;
};

}  // namespace gmplab::core
