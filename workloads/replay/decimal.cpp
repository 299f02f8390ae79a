#include "replay/decimal.hpp"

#include <algorithm>

namespace gmplab::traffic {
namespace {

/// No time has more digits, or a larger exponent.
constexpr int longest = 400;

// Each of these removes what it has read from the front of `text`.

char take_one_of(std::string_view& text, std::string_view letters) {
  if (text.empty() || letters.find(text.front()) == std::string_view::npos) return 0;
  const char letter = text.front();
  text.remove_prefix(1);
  return letter;
}

std::string_view take_digits(std::string_view& text) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

int take_exponent(std::string_view& text) {
  std::string_view rest = text;
  if (take_one_of(rest, "eE") == 0) return 0;
  const bool negative = take_one_of(rest, "+-") == '-';
  const std::string_view digits = take_digits(rest);
  if (digits.empty()) return 0;
  int exponent = 0;
  for (const char digit : digits) exponent = std::min(exponent * 10 + (digit - '0'), 2 * longest);
  text = rest;
  return negative ? -exponent : exponent;
}

}  // namespace

std::optional<Decimal> Decimal::take(std::string_view& text) {
  Decimal number;
  number.negative_ = take_one_of(text, "+-") == '-';
  const std::string_view whole = take_digits(text);
  number.mark_ = take_one_of(text, ".,");
  const std::string_view fraction = take_digits(text);
  const std::size_t digits = whole.size() + fraction.size();
  if (digits == 0 || digits > longest) return std::nullopt;

  const int exponent = take_exponent(text);
  number.exponent_ = exponent - static_cast<int>(fraction.size());
  number.append(whole);
  number.append(fraction);
  number.may_be_grouped_ =
      exponent == 0 && fraction.size() == 3 && digits > 3 && digits <= 6 && !whole.starts_with('0');
  return number;
}

/// Keeps 25 digits, so that a product with a unit fits. The rest lie far below a nanosecond.
void Decimal::append(std::string_view digits) {
  constexpr Wide full = Wide{1'000'000'000'000} * 1'000'000'000'000;
  for (const char digit : digits) {
    if (digits_ < full) {
      digits_ = digits_ * 10 + (digit - '0');
    } else {
      ++exponent_;
    }
  }
}

std::optional<std::int64_t> Decimal::times(std::int64_t unit) const {
  constexpr Wide limit = Wide{1} << 62U;
  Wide value = digits_ * unit;
  for (int place = 0; place < exponent_ && value < limit; ++place) value *= 10;
  for (int place = exponent_; place < 0; ++place) value = (value + (place == -1 ? 5 : 0)) / 10;
  if (value >= limit) return std::nullopt;
  return (negative_ ? -1 : 1) * static_cast<std::int64_t>(value);
}

bool Decimal::is_whole() const {
  Wide value = digits_;
  for (int place = exponent_; place < 0; ++place, value /= 10) {
    if (value % 10 != 0) return false;
  }
  return true;
}

}  // namespace gmplab::traffic
