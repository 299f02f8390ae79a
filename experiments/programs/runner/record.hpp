#pragma once

#include <functional>
#include <gmplab/run.hpp>
#include <gmplab/workload.hpp>
#include <string>

#include "runner/point.hpp"

namespace gmplab::runner {

/// What came of running a point. docs/reference/records.md explains each field.
struct Record {
  std::string status = "ok";
  std::string error = {};
  /// What the workload reported, and the runtime's metrics. Both are empty if the run did not end.
  workload::Report report = {};
  Stats stats = {};
};

/// Runs the point, once. A failure is a record too, but BadInput is thrown. If a thread is stuck
/// the call cannot return: `on_stall` gets the record, and the process then exits with status 1.
Record measure(const Point& point, const std::function<void(const Record&)>& on_stall);

}  // namespace gmplab::runner
