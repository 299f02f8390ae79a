#pragma once

// The header of a trace: where it is, and what its cells name.

#include <cstddef>
#include <cstdint>
#include <gmplab/time.hpp>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "replay/csv.hpp"

namespace gmplab::traffic {

/// What is wrong with a trace. Whoever knows the file's name makes a BadInput of it.
struct Flaw {
  /// Counted from 1.
  std::size_t line;
  std::string cause;
};

enum class Field : std::uint8_t { arrival, service, blocking, priority, deadline };

/// What a deadline counts from, as far as its column's name says.
enum class Origin : std::uint8_t { unstated, arrival, clock };

struct Column {
  /// Its index in a row.
  std::size_t place = 0;
  /// The header cell, as it was written.
  std::string_view name;
  std::optional<Duration> unit;
  Origin origin = Origin::unstated;
};

struct Header {
  std::size_t line = 0;
  /// How many cells it has, up to the last that is not empty.
  std::size_t width = 0;
  /// It always has the arrival and the service.
  std::map<Field, Column> columns;
  /// A reader that continues with the row after the header.
  CsvReader rows;
};

/// Finds the header, and with it the delimiter. Throws Flaw.
Header read_header(std::string_view text);

/// "us", "µs", "MSEC", "seconds".
std::optional<Duration> unit_named(std::string_view name);
/// For messages.
inline constexpr std::string_view unit_names = "ns, us, ms, s, min or h";

/// A cell for a message: in quotes, on one line, and cut short if it is long.
std::string quoted(std::string_view cell);

}  // namespace gmplab::traffic
