#include <fmt/format.h>

#include <algorithm>
#include <gmplab/settings.hpp>
#include <stdexcept>
#include <utility>

namespace gmplab {
namespace {

const Parameter& find(const std::vector<Parameter>& parameters, const std::string& key) {
  const auto found = std::ranges::find(parameters, key, &Parameter::key);
  if (found != parameters.end()) return *found;
  std::vector<std::string> keys;
  std::ranges::transform(parameters, std::back_inserter(keys), &Parameter::key);
  reject_unknown("setting", key, keys);
}

template <class T>
const T& get(const Settings& settings, std::string_view key, std::string_view type) {
  const auto entry = settings.all().find(key);
  if (entry == settings.all().end()) {
    throw std::logic_error(fmt::format("setting '{}' is read, but was never declared", key));
  }
  if (const T* value = std::get_if<T>(&entry->second)) return *value;
  throw std::logic_error(fmt::format("setting '{}' is read as {}, which it is not", key, type));
}

}  // namespace

Settings::Settings(const std::vector<Parameter>& parameters, const Overrides& overrides) {
  for (const Parameter& parameter : parameters) values_.emplace(parameter.key, parameter.fallback);
  for (const auto& [key, typed] : overrides) values_[key] = find(parameters, key).parse(typed);
}

std::int64_t Settings::integer(std::string_view key) const {
  return get<std::int64_t>(*this, key, "an integer");
}

int Settings::count(std::string_view key) const {
  const std::int64_t value = integer(key);
  if (!std::in_range<int>(value)) {
    throw std::logic_error(fmt::format("setting '{}' is read as an int, but is {}", key, value));
  }
  return static_cast<int>(value);
}

double Settings::real(std::string_view key) const { return get<double>(*this, key, "a real"); }

bool Settings::boolean(std::string_view key) const { return get<bool>(*this, key, "a boolean"); }

Duration Settings::duration(std::string_view key) const {
  return get<Duration>(*this, key, "a duration");
}

std::size_t Settings::size(std::string_view key) const {
  return static_cast<std::size_t>(get<Bytes>(*this, key, "a size"));
}

const std::string& Settings::text(std::string_view key) const {
  return get<std::string>(*this, key, "text");
}

Settings Settings::under(std::string_view prefix) const {
  const std::string start = std::string(prefix) + '.';
  Settings part;
  for (const auto& [key, value] : values_) {
    if (key.starts_with(start)) part.values_.emplace(key.substr(start.size()), value);
  }
  return part;
}

}  // namespace gmplab
