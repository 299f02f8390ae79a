#include <array>
#include <gmplab/workload.hpp>

namespace gmplab::workload {
namespace {

struct Percentile {
  const char* name;
  /// One sample in this many lies beyond it.
  std::uint64_t one_in;
};

constexpr std::array<Percentile, 3> percentiles{{{"p50", 2}, {"p99", 100}, {"p999", 1000}}};
/// With fewer, a percentile's rank is uncertain by more than a third.
constexpr std::uint64_t enough_beyond = 10;

}  // namespace

void Report::check(const std::string& name, std::int64_t value, std::int64_t expected) {
  result[name] = value;
  if (value == expected) return;
  mistakes.push_back(name + " is " + std::to_string(value) + ", and should be " +
                     std::to_string(expected));
}

void Report::add_distribution(const std::string& name, const Histogram& samples) {
  if (samples.count() == 0) return;
  histograms[name] = samples;
  metrics[name + "_mean_ns"] = samples.mean().count();
  metrics[name + "_max_ns"] = samples.max().count();
  for (const auto& [percentile, one_in] : percentiles) {
    metrics[name + '_' + percentile + "_ns"] = samples.quantile(1 - 1.0 / one_in).count();
  }
}

void Report::flag_few_samples(const Histogram& samples) {
  for (const auto& [percentile, one_in] : percentiles) {
    if (samples.count() < enough_beyond * one_in)
      flags.insert(std::string("few_samples_") + percentile);
  }
}

}  // namespace gmplab::workload
