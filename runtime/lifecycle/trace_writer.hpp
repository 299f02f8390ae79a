#pragma once

#include <optional>

#include "scheduler/scheduler.hpp"
#include "trace/chrome_file.hpp"

namespace gmplab::core {

/// Takes a traced run's events to its file. In any other run it does nothing.
class TraceWriter {
 public:
  /// Before the run, so that a bad path costs none. Throws BadInput.
  explicit TraceWriter(Scheduler& s);

  /// Once every M has ended, however the run did. Adds what only the trace can tell.
  void write(Stats& stats);

 private:
  Scheduler& s_;
  std::optional<ChromeFile> file_;
};

}  // namespace gmplab::core
