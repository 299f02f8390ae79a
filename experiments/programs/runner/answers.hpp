#pragma once

// Each of the runner's answers, as one line of JSON.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "runner/point.hpp"
#include "runner/record.hpp"

namespace gmplab::runner {

/// Every workload, preset, policy, parameter and machine that this runner has.
std::string write_catalogue();
std::string write_points(const std::vector<Point>& points);
std::string write_record(const Point& point, const Record& record);
/// An error with no record. In `resolve`, `index` says which request is at fault.
std::string write_failure(const std::string& status, const std::string& error,
                          std::optional<std::size_t> index = {});

}  // namespace gmplab::runner
