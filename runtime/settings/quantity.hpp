#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace gmplab::settings {

struct Unit {
  std::string_view name;
  std::int64_t size;
  /// Whether it is written, as well as read.
  bool written = true;
};

/// In rising order of size.
using Units = std::span<const Unit>;

inline constexpr std::array<Unit, 1> no_unit{{{"", 1}}};
inline constexpr std::array<Unit, 8> time_units{{{"ns", 1},
                                                 {"us", 1'000},
                                                 {"\u00b5s", 1'000, false},  // The micro sign.
                                                 {"\u03bcs", 1'000, false},  // The Greek letter.
                                                 {"ms", 1'000'000},
                                                 {"s", 1'000'000'000},
                                                 {"min", 60'000'000'000, false},
                                                 {"h", 3'600'000'000'000, false}}};
inline constexpr std::array<Unit, 5> size_units{
    {{"B", 1}, {"KiB", 1LL << 10}, {"MiB", 1LL << 20}, {"GiB", 1LL << 30}, {"TiB", 1LL << 40}}};

enum class Flaw { none, not_a_number, missing_unit, unknown_unit, fraction, out_of_range };

template <class Number>
struct Reading {
  Number value{};
  Flaw flaw = Flaw::none;
};

/// Reads "1.5ms", "1e6" or "1_000 KiB" as a count of the smallest unit. It never rounds.
/// Only zero may leave out its unit.
Reading<std::int64_t> read_quantity(std::string_view text, Units units);
/// The same numbers without a unit, to the nearest double.
Reading<double> read_real(std::string_view text);

/// In the largest unit that divides it.
std::string write_quantity(std::int64_t value, Units units);

}  // namespace gmplab::settings
