#include "settings/quantity.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <optional>

namespace gmplab::settings {
namespace {

__extension__ using Wide = unsigned __int128;

/// `digits` times ten to the `exponent`. The digits neither start nor end with a zero.
struct Decimal {
  bool negative = false;
  std::string digits;
  std::int64_t exponent = 0;
};

bool digit_at(std::string_view text, std::size_t index) {
  return index < text.size() && text[index] >= '0' && text[index] <= '9';
}

// Each of these removes what it has read from the front of `text`.

bool take(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

bool take_minus(std::string_view& text) { return !take(text, '+') && take(text, '-'); }

std::string take_digits(std::string_view& text) {
  std::string digits;
  while (digit_at(text, 0)) {
    digits += text.front();
    text.remove_prefix(1);
    if (digit_at(text, 1)) take(text, '_');
  }
  return digits;
}

std::int64_t take_exponent(std::string_view& text) {
  constexpr std::int64_t beyond_any_range = 1'000'000'000'000;
  std::string_view rest = text;
  if (!take(rest, 'e') && !take(rest, 'E')) return 0;
  const bool negative = take_minus(rest);
  if (!digit_at(rest, 0)) return 0;
  std::int64_t exponent = 0;
  for (const char digit : take_digits(rest)) {
    exponent = std::min(exponent * 10 + (digit - '0'), beyond_any_range);
  }
  text = rest;
  return negative ? -exponent : exponent;
}

std::optional<Decimal> take_decimal(std::string_view& text) {
  const bool negative = take_minus(text);
  std::string digits = take_digits(text);
  const std::string fraction = take(text, '.') ? take_digits(text) : "";
  digits += fraction;
  if (digits.empty()) return std::nullopt;

  std::int64_t exponent = take_exponent(text) - std::ssize(fraction);
  for (; digits.ends_with('0'); digits.pop_back()) ++exponent;
  if (digits.empty()) return Decimal{};
  return Decimal{negative, digits.substr(digits.find_first_not_of('0')), exponent};
}

Reading<std::int64_t> multiply(const Decimal& number, std::int64_t unit) {
  constexpr Wide largest = std::numeric_limits<std::int64_t>::max();
  // These two keep the product below within 128 bits.
  if (std::ssize(number.digits) + number.exponent > 19) return {.flaw = Flaw::out_of_range};
  if (number.digits.size() > 25) return {.flaw = Flaw::fraction};

  Wide value = 0;
  for (const char digit : number.digits) value = value * 10 + (digit - '0');
  value *= unit;
  for (auto exponent = number.exponent; exponent > 0; --exponent) value *= 10;
  for (auto exponent = number.exponent; exponent < 0; ++exponent) {
    if (value % 10 != 0) return {.flaw = Flaw::fraction};
    value /= 10;
  }
  if (value > largest + (number.negative ? 1 : 0)) return {.flaw = Flaw::out_of_range};
  return {.value = static_cast<std::int64_t>(number.negative ? -value : value)};
}

}  // namespace

Reading<std::int64_t> read_quantity(std::string_view text, Units units) {
  const auto number = take_decimal(text);
  if (!number) return {.flaw = Flaw::not_a_number};
  take(text, ' ');
  for (const Unit& unit : units) {
    if (unit.name == text) return multiply(*number, unit.size);
  }
  if (units.front().name.empty()) return {.flaw = Flaw::not_a_number};
  if (!text.empty()) return {.flaw = Flaw::unknown_unit};
  return {.flaw = number->digits.empty() ? Flaw::none : Flaw::missing_unit};
}

Reading<double> read_real(std::string_view text) {
  const auto number = take_decimal(text);
  if (!number || !text.empty()) return {.flaw = Flaw::not_a_number};
  const std::string plain = '0' + number->digits + 'e' + std::to_string(number->exponent);
  double value = 0;
  if (std::from_chars(plain.data(), plain.data() + plain.size(), value).ec != std::errc{}) {
    return {.flaw = Flaw::out_of_range};
  }
  return {.value = number->negative ? -value : value};
}

std::string write_quantity(std::int64_t value, Units units) {
  Unit best = units.front();
  for (const Unit& unit : units) {
    if (unit.written && value != 0 && value % unit.size == 0) best = unit;
  }
  return std::to_string(value / best.size).append(best.name);
}

}  // namespace gmplab::settings
