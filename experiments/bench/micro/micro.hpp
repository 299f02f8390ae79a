#pragma once

#include <benchmark/benchmark.h>

#include <gmplab/gmplab.hpp>
#include <string>
#include <vector>

namespace gmplab::micro {

using benchmark::State;

/// By default Google Benchmark goes by one thread's CPU time, which misses both the other Ms' work
/// and every wait. This makes it go by real time, and report the whole process's CPU time.
inline constexpr auto time_whole_process = [](auto* benchmark) {
  benchmark->UseRealTime()->MeasureProcessCPUTime();
};

/// A static `OnRuntime` registers the benchmark `name/PRESET/procs:N` for each preset and N.
struct OnRuntime {
  struct Options {
    std::vector<std::string> presets = {"gmp", "gm", "global", "numa"};
    std::vector<int> procs = {1, 2};
    Overrides settings = {};
    /// The runtime's counters to show for each operation, as evidence of what was timed.
    std::vector<std::string> counters = {};
    /// How many operations to time; 0 lets Google Benchmark choose.
    int operations = 0;
  };

  /// `root` is the root G and has the timed loop, so the runtime's start and end are not timed.
  OnRuntime(const std::string& name, void (*root)(State&), const Options& options);
};

}  // namespace gmplab::micro
