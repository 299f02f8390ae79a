#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace gmplab::traffic {

/// A number as a spreadsheet or a script writes it. It never passes through a double, which cannot
/// hold the nanoseconds of a date.
class Decimal {
 public:
  /// Reads a number from the front of `text` and removes it, if there is one.
  static std::optional<Decimal> take(std::string_view& text);

  /// The product, to the nearest integer. Empty if it is so large that a difference could overflow.
  /// `unit` is at most 10^13.
  std::optional<std::int64_t> times(std::int64_t unit) const;
  bool is_zero() const { return digits_ == 0; }
  bool is_whole() const;
  /// The power of ten that the last digit stands for, as it was written: 16 in "1.75E+18".
  int last_place() const { return exponent_; }

  /// '.' or ',', or 0 if it has neither.
  char mark() const { return mark_; }
  /// Whether that mark could be a separator of thousands, as in "12,500".
  bool may_be_grouped() const { return may_be_grouped_; }

 private:
  __extension__ using Wide = unsigned __int128;

  void append(std::string_view digits);

  bool negative_ = false;
  Wide digits_ = 0;
  int exponent_ = 0;
  char mark_ = 0;
  bool may_be_grouped_ = false;
};

}  // namespace gmplab::traffic
