#pragma once

#include "trace/chrome_file.hpp"
#include "trace/tape.hpp"

namespace gmplab::core {

/// Turns a run's events into slices, arrows and queue lengths. docs/guides/tracing.md describes
/// them.
void write_timeline(ChromeFile& file, const Tape::Recording& recording, int procs, int ms);

}  // namespace gmplab::core
