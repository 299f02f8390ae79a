#pragma once

// Microbenchmarks of the primitives, for `gmplab calibrate`. They are built for both platforms:
// natively they measure this host, and simulated they show what the model makes of the same code.

#include <algorithm>
#include <array>
#include <functional>
#include <gmplab/atomic.hpp>
#include <gmplab/platform/thread.hpp>
#include <gmplab/settings.hpp>
#include <map>
#include <numeric>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace gmplab::calibration {

/// Times are in nanoseconds, and sizes in bytes.
using Readings = std::map<std::string, double>;

/// The calling thread stays on the CPU `here`. A thread that works with it runs on `there`, which
/// is on another core if the machine has one.
struct ProbeCpus {
  const Topology& topology;
  int here;
  int there;
  /// One CPU at each distance from `here` that the machine has.
  std::map<Distance, int> at_distance;
};

// These three use threads and no scheduler. Each adds to `costs`, under the names of the "machine."
// settings, and needs the costs that the ones above it have added.
void probe_cpu(const ProbeCpus& cpus, Readings& costs);
void probe_memory(const ProbeCpus& cpus, Readings& costs);
void probe_kernel(const ProbeCpus& cpus, Readings& costs);

// These give the times of operations that are the sum of several costs.

void probe_code(Readings& times);
/// One miss in each cache, and one line of a stream through the last of them and through memory.
void probe_misses(const Topology& topology, Readings& times);
/// Each operation of the runtime, on one P.
void probe_runtime(const std::string& machine, const Overrides& settings, Readings& times);
/// An atomic add and a compare-and-swap loop, when two threads repeat them on one word.
void probe_contention(const ProbeCpus& cpus, Readings& times);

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

/// The time of one operation, measured in several batches of `batch` operations.
template <class Operation>
double time_each(int batch, Operation operation) {
  constexpr int batches = 21;
  const auto run_batch = [&] {
    for (int done = 0; done < batch; ++done) operation();
  };
  return typical_of(batches, [&] { return time_of(run_batch) / batch; });
}

/// An atomic with two cache lines to itself, since some CPUs fetch lines in pairs.
struct alignas(2 * platform::cache_line) Word : Atomic<std::uint32_t> {};

inline void start(platform::Thread& thread, int cpu, std::function<void()> body) {
  if (!thread.start(std::move(body), {cpu})) throw std::runtime_error("cannot start a thread");
}

inline void compute(Duration time) { platform::burn(time, Word()); }

inline std::string latency_name(Distance distance) {
  constexpr std::array names{"latency.core", "latency.cache", "latency.node", "latency.remote"};
  return names.at(static_cast<std::size_t>(distance));
}

}  // namespace gmplab::calibration
