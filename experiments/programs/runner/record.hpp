#pragma once

#include <cstdint>
#include <functional>
#include <gmplab/histogram.hpp>
#include <gmplab/run.hpp>
#include <map>
#include <set>
#include <string>

#include "runner/point.hpp"

namespace gmplab::runner {

/// What came of running a point. docs/reference/records.md explains each field.
struct Record {
  std::string status = "ok";
  std::string error;
  std::map<std::string, std::int64_t> result;
  std::map<std::string, double> metrics;
  std::map<std::string, Histogram> histograms;
  std::set<std::string> flags;
  /// Empty if the run did not end.
  Stats stats;
};

/// Runs the point, once. A failure is a record too, but BadInput is thrown. If a thread is stuck
/// the call cannot return: `on_stall` gets the record, and the process then exits with status 1.
Record measure(const Point& point, const std::function<void(const Record&)>& on_stall);

}  // namespace gmplab::runner
