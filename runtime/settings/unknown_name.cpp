#include <fmt/ranges.h>

#include <algorithm>
#include <gmplab/errors.hpp>
#include <gmplab/settings.hpp>
#include <numeric>
#include <utility>

namespace gmplab {
namespace {

/// No name is this long, so more of what was typed says nothing about which was meant.
constexpr std::size_t longest_compared = 100;
/// A longer list would hide the message.
constexpr std::size_t longest_list = 24;

char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

std::string_view first_part(std::string_view key) { return key.substr(0, key.find('.')); }
std::string_view last_part(std::string_view key) { return key.substr(key.rfind('.') + 1); }

/// Leaving out a key's prefix, as in "leaves" for "workload.leaves", counts as one edit.
const std::string& nearest(std::string_view typed, const std::vector<std::string>& known) {
  typed = typed.substr(0, longest_compared);
  const auto distance = [&](std::string_view name) {
    return std::min(edits(typed, name), 2 * edits(typed, last_part(name)) + 1);
  };
  return *std::min_element(known.begin(), known.end(),
                           [&](const auto& a, const auto& b) { return distance(a) < distance(b); });
}

/// A long list keeps the family of `near` in full, and shows each other one as "family.*".
std::string list(const std::vector<std::string>& known, std::string_view near) {
  std::vector<std::string> shown;
  for (std::string name : known) {
    const std::string_view family = first_part(name);
    if (known.size() > longest_list && family != name && family != first_part(near)) {
      name = fmt::format("{}.*", family);
    }
    if (std::ranges::find(shown, name) == shown.end()) shown.push_back(std::move(name));
  }
  return fmt::to_string(fmt::join(shown, ", "));
}

}  // namespace

std::size_t edits(std::string_view from, std::string_view to) {
  // Counted from 1. `table[i][j]` is the answer for the first i letters and the first j.
  const auto same = [&](std::size_t i, std::size_t j) {
    return i > 0 && j > 0 && lower(from[i - 1]) == lower(to[j - 1]);
  };
  std::vector table(from.size() + 1, std::vector<std::size_t>(to.size() + 1));
  std::iota(table[0].begin(), table[0].end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    table[i][0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      std::size_t& best = table[i][j];
      best = std::min(
          {table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      if (same(i - 1, j) && same(i, j - 1)) best = std::min(best, table[i - 2][j - 2] + 1);
    }
  }
  return table.back().back();
}

void reject_unknown(std::string_view what, std::string_view name,
                    const std::vector<std::string>& known) {
  if (known.empty()) throw BadInput(fmt::format("unknown {} '{}'; there are none", what, name));
  const std::string& near = nearest(name, known);
  throw BadInput(fmt::format("unknown {} '{}'; did you mean '{}'? Allowed: {}", what, name, near,
                             list(known, near)));
}

}  // namespace gmplab
