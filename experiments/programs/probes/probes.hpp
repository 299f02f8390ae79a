#pragma once

// Microbenchmarks of the primitives, for `gmplab calibrate`. They are built for both platforms:
// natively they measure this host, and simulated they show what the model makes of the same code.

#include <algorithm>
#include <functional>
#include <gmplab/settings.hpp>
#include <gmplab/time.hpp>
#include <map>
#include <numeric>
#include <string>
#include <vector>

namespace gmplab::calibration {

/// Times are in nanoseconds, and sizes in bytes.
using Readings = std::map<std::string, double>;

/// The costs that need no scheduler, under the names of their "machine." settings.
Readings probe_machine(const std::string& machine, const Overrides& settings);
/// The time of each single operation of the runtime, on one P.
Readings probe_runtime(const std::string& machine, const Overrides& settings);
/// The two costs that say how a stack grows cold, under the names of their settings.
Readings probe_stacks(const std::string& machine, const Overrides& settings);
/// Writes the part of this host that the process may use as hwloc XML, and returns its cache sizes.
Readings export_host(const std::string& path);

inline double nanoseconds(Duration time) { return static_cast<double>(time.count()); }

/// The mean, without samples so long that the thread must have lost its CPU. A median would also
/// leave out interrupts and the slow spells of a shared core, which every real run pays for.
inline double typical(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  const double limit = 4 * samples[samples.size() / 2];
  const auto end = std::upper_bound(samples.begin(), samples.end(), limit);
  return std::accumulate(samples.begin(), end, 0.0) / static_cast<double>(end - samples.begin());
}

template <class Action>
double time_of(const Action& action) {
  const Time start = Clock::now();
  action();
  return nanoseconds(Clock::now() - start);
}

inline double typical_of(int count, const std::function<double()>& sample) {
  std::vector<double> samples(count);
  std::generate(samples.begin(), samples.end(), sample);
  return typical(std::move(samples));
}

/// The time of one operation, from several batches.
template <class Operation>
double time_each(int batch, Operation operation) {
  constexpr int batches = 21;
  const auto run_batch = [&] {
    for (int done = 0; done < batch; ++done) operation();
  };
  return typical_of(batches, [&] { return time_of(run_batch) / batch; });
}

}  // namespace gmplab::calibration
