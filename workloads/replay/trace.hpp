#pragma once

#include <cstddef>
#include <gmplab/time.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gmplab::traffic {

inline constexpr std::size_t most_trace_bytes = std::size_t{256} << 20U;
inline constexpr std::size_t most_trace_requests = 5'000'000;

struct TracedRequest {
  bool operator==(const TracedRequest&) const = default;

  /// Counted from the first arrival in the trace.
  Duration arrival{0};
  Duration service{0};
  Duration blocking{0};
  /// Counted from the request's own arrival.
  Duration deadline = forever;
  int priority = 0;
};

/// The user's requests, from a CSV file.
struct Trace {
  /// Never empty. In the order of arrival, and of the file where that is the same.
  std::vector<TracedRequest> requests;
  bool has_priorities = false;
};

/// `unit` is for the times that have none in their header or their cell. Both throw BadInput, which
/// names the file, the line and the cause.
Trace read_trace(const std::string& path, std::optional<Duration> unit);
Trace parse_trace(std::string_view text, std::string_view name, std::optional<Duration> unit);

}  // namespace gmplab::traffic
