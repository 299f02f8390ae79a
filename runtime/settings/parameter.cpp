#include <fmt/format.h>

#include <algorithm>
#include <gmplab/errors.hpp>
#include <gmplab/settings.hpp>
#include <stdexcept>
#include <utility>

#include "settings/quantity.hpp"

namespace gmplab {
namespace {

using settings::Flaw;
using Type = Parameter::Type;

struct Speller {
  std::string operator()(std::int64_t value) const { return std::to_string(value); }
  std::string operator()(double value) const { return fmt::format("{}", value); }
  std::string operator()(bool value) const { return value ? "true" : "false"; }
  std::string operator()(Duration value) const {
    return settings::write_quantity(value.count(), settings::time_units);
  }
  std::string operator()(Bytes value) const {
    return settings::write_quantity(static_cast<std::int64_t>(value), settings::size_units);
  }
  std::string operator()(const std::string& value) const { return value; }
};

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

settings::Reading<Value> read_number(Type type, std::string_view text) {
  if (type == Type::real) {
    const auto [value, flaw] = settings::read_real(text);
    return {value, flaw};
  }
  if (type == Type::duration) {
    const auto [value, flaw] = settings::read_quantity(text, settings::time_units);
    return {Duration(value), flaw};
  }
  if (type == Type::size) {
    const auto [value, flaw] = settings::read_quantity(text, settings::size_units);
    return {static_cast<Bytes>(value), value < 0 ? Flaw::out_of_range : flaw};
  }
  const auto [value, flaw] = settings::read_quantity(text, settings::no_unit);
  return {value, flaw};
}

std::string_view describe(Flaw flaw, Type type) {
  if (flaw == Flaw::not_a_number) return "is not a number";
  if (flaw == Flaw::missing_unit) return "has no unit";
  if (flaw == Flaw::unknown_unit) return "has an unknown unit";
  if (flaw == Flaw::out_of_range) return "is out of range";
  if (type == Type::duration) return "is not a whole number of nanoseconds";
  return type == Type::size ? "is not a whole number of bytes" : "is not a whole number";
}

std::string describe_allowed(const Parameter& parameter) {
  const std::string range =
      fmt::format("from {} to {}", to_string(parameter.minimum), to_string(parameter.maximum));
  if (parameter.type == Type::duration) {
    return fmt::format("a duration {}, in ns, us, ms, s, min or h", range);
  }
  if (parameter.type == Type::size) {
    return fmt::format("a size {}, in B, KiB, MiB, GiB or TiB", range);
  }
  return fmt::format("{} {}", parameter.type == Type::real ? "a number" : "an integer", range);
}

Value parse_number(const Parameter& parameter, std::string_view text) {
  auto [value, flaw] = read_number(parameter.type, text);
  if (flaw == Flaw::none && (value < parameter.minimum || parameter.maximum < value)) {
    flaw = Flaw::out_of_range;
  }
  if (flaw == Flaw::none) return value;
  throw BadInput(fmt::format("{}: '{}' {}; it must be {}", parameter.key, text,
                             describe(flaw, parameter.type), describe_allowed(parameter)));
}

/// Unlike a choice, it suggests no correction: the word nearest to "no" is "true".
bool parse_boolean(const std::string& key, std::string_view text) {
  if (text != "true" && text != "false") {
    throw BadInput(fmt::format("{} is '{}', but has to be true or false", key, text));
  }
  return text == "true";
}

Parameter declare(Type type, std::string key, Value fallback, std::string meaning) {
  Parameter parameter;
  parameter.key = std::move(key);
  parameter.type = type;
  parameter.fallback = std::move(fallback);
  parameter.meaning = std::move(meaning);
  return parameter;
}

Parameter declare_number(Type type, std::string key, Value fallback, Value minimum, Value maximum,
                         std::string unit, std::string meaning) {
  if (fallback < minimum || maximum < fallback) {
    throw std::logic_error(fmt::format("the default of parameter '{}' is outside its range", key));
  }
  Parameter parameter = declare(type, std::move(key), std::move(fallback), std::move(meaning));
  parameter.minimum = std::move(minimum);
  parameter.maximum = std::move(maximum);
  parameter.unit = std::move(unit);
  return parameter;
}

Parameter declare_quantity(Type type, std::string key, std::string_view fallback,
                           std::string_view minimum, std::string_view maximum,
                           std::string meaning) {
  const auto read = [&](std::string_view text) {
    auto [value, flaw] = read_number(type, text);
    if (flaw == Flaw::none) return value;
    throw std::logic_error(fmt::format("parameter '{}' is declared with '{}', which {}", key, text,
                                       describe(flaw, type)));
  };
  Value initial = read(fallback);
  Value low = read(minimum);
  Value high = read(maximum);
  return declare_number(type, std::move(key), std::move(initial), std::move(low), std::move(high),
                        "", std::move(meaning));
}

}  // namespace

std::string to_string(const Value& value) { return std::visit(Speller{}, value); }

Parameter Parameter::integer(std::string key, std::int64_t fallback, std::int64_t minimum,
                             std::int64_t maximum, std::string unit, std::string meaning) {
  return declare_number(Type::integer, std::move(key), fallback, minimum, maximum, std::move(unit),
                        std::move(meaning));
}

Parameter Parameter::real(std::string key, double fallback, double minimum, double maximum,
                          std::string unit, std::string meaning) {
  return declare_number(Type::real, std::move(key), fallback, minimum, maximum, std::move(unit),
                        std::move(meaning));
}

Parameter Parameter::boolean(std::string key, bool fallback, std::string meaning) {
  return declare(Type::boolean, std::move(key), fallback, std::move(meaning));
}

Parameter Parameter::duration(std::string key, std::string_view fallback, std::string_view minimum,
                              std::string_view maximum, std::string meaning) {
  return declare_quantity(Type::duration, std::move(key), fallback, minimum, maximum,
                          std::move(meaning));
}

Parameter Parameter::size(std::string key, std::string_view fallback, std::string_view minimum,
                          std::string_view maximum, std::string meaning) {
  return declare_quantity(Type::size, std::move(key), fallback, minimum, maximum,
                          std::move(meaning));
}

Parameter Parameter::choice(std::string key, std::vector<std::string> choices,
                            std::string meaning) {
  if (choices.empty()) throw std::logic_error(fmt::format("parameter '{}' has no choices", key));
  Parameter parameter = declare(Type::choice, std::move(key), choices.front(), std::move(meaning));
  parameter.choices = std::move(choices);
  return parameter;
}

Parameter Parameter::text(std::string key, std::string fallback, std::string meaning) {
  return declare(Type::text, std::move(key), std::move(fallback), std::move(meaning));
}

Parameter Parameter::file(std::string key, std::string meaning) {
  return declare(Type::file, std::move(key), std::string(), std::move(meaning));
}

Value Parameter::parse(std::string_view typed) const {
  if (type == Type::text || type == Type::file) return std::string(typed);
  const std::string_view word = trimmed(typed);
  if (type == Type::boolean) return parse_boolean(key, word);
  if (type != Type::choice) return parse_number(*this, word);
  if (std::ranges::find(choices, word) != choices.end()) return std::string(word);
  reject_unknown(key + " value", word, choices);
}

std::vector<Parameter> with_prefix(std::string_view prefix, std::vector<Parameter> parameters) {
  for (Parameter& parameter : parameters) {
    parameter.key = fmt::format("{}.{}", prefix, parameter.key);
  }
  return parameters;
}

}  // namespace gmplab
