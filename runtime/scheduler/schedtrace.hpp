#pragma once

#include "scheduler/scheduler.hpp"

namespace gmplab::core {

/// The periodic line of the setting `schedtrace`, in the format of Go's. It is sysmon's.
class SchedTrace {
 public:
  explicit SchedTrace(Scheduler& s) : s_(s) {}

  void start(Time now);
  Time next_line() const { return next_line_; }
  void print_if_due(Time now);

 private:
  Scheduler& s_;
  Time start_;
  Time next_line_ = never;
};

}  // namespace gmplab::core
