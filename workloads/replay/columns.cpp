#include "replay/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <gmplab/settings.hpp>
#include <numeric>
#include <utility>
#include <vector>

namespace gmplab::traffic {
namespace {

using namespace std::chrono_literals;

/// The header lies within this many rows, and this many bytes.
constexpr int most_title_rows = 100;
constexpr std::size_t most_title_bytes = 1U << 16U;
constexpr std::string_view delimiters = ",;\t|";

struct Name {
  std::string_view text;
  Field field;
  Origin origin = Origin::unstated;
};

constexpr std::array<Name, 9> names{{{"arrival", Field::arrival},
                                     {"service", Field::service},
                                     {"blocking", Field::blocking},
                                     {"block", Field::blocking},
                                     {"priority", Field::priority},
                                     {"prio", Field::priority},
                                     {"deadline", Field::deadline},
                                     {"relativedeadline", Field::deadline, Origin::arrival},
                                     {"absolutedeadline", Field::deadline, Origin::clock}}};

constexpr std::array<std::pair<std::string_view, Duration>, 19> units{{
    {"ns", 1ns},
    {"nsec", 1ns},
    {"nanoseconds", 1ns},
    {"us", 1us},
    {"\u00b5s", 1us},  // The micro sign,
    {"\xb5s", 1us},    // the same as Excel saves it in plain CSV,
    {"\u03bcs", 1us},  // the Greek letter,
    {"\u039cs", 1us},  // and its capital.
    {"usec", 1us},
    {"microseconds", 1us},
    {"ms", 1ms},
    {"msec", 1ms},
    {"milliseconds", 1ms},
    {"s", 1s},
    {"sec", 1s},
    {"secs", 1s},
    {"seconds", 1s},
    {"min", 1min},
    {"h", 1h},
}};

bool is_upper(char letter) { return letter >= 'A' && letter <= 'Z'; }
bool is_lower(char letter) { return letter >= 'a' && letter <= 'z'; }
char lower(char letter) {
  return is_upper(letter) ? static_cast<char>(letter - 'A' + 'a') : letter;
}

/// "Arrival Time (µs)", "arrival_in_µs" and "arrivalTime/µs" all have "arrival" and "µs".
std::vector<std::string> words_of(std::string_view cell) {
  constexpr std::string_view separators = " \t\r\n_-./#:()[]";
  std::vector<std::string> words(1);
  for (char before = 0; !cell.empty(); before = cell.front(), cell.remove_prefix(1)) {
    if (cell.starts_with("\u00a0")) {
      cell.remove_prefix(1);
      words.emplace_back();
    } else if (separators.find(cell.front()) != std::string_view::npos) {
      words.emplace_back();
    } else {
      if (is_lower(before) && is_upper(cell.front())) words.emplace_back();
      words.back() += lower(cell.front());
    }
  }
  std::erase_if(words, [](auto& word) { return word.empty() || word == "time" || word == "in"; });
  return words;
}

std::optional<std::pair<Field, Column>> read_column(const CsvRow& row, std::size_t place) {
  std::vector<std::string> words = words_of(row.cells[place]);
  const auto unit = words.empty() ? std::nullopt : unit_named(words.back());
  if (unit) words.pop_back();
  std::string joined = std::accumulate(words.begin(), words.end(), std::string());
  if (joined.ends_with("time")) joined.resize(joined.size() - 4);
  const auto* name = std::ranges::find(names, joined, &Name::text);
  if (name == names.end()) return std::nullopt;
  return std::pair(name->field, Column{place, row.cells[place], unit, name->origin});
}

/// Whether the cell has the name as a word, or a slip of the finger away from it.
bool resembles(std::string_view cell, const Name& name) {
  const std::size_t slips = name.text.size() > 5 ? 2 : 0;
  return std::ranges::any_of(words_of(cell), [&](const std::string& word) {
    return word.size() <= name.text.size() + slips && edits(word, name.text) <= slips;
  });
}

/// How many of the two needed columns the row names.
int needed_columns_in(const CsvRow& row) {
  bool arrival = false;
  bool service = false;
  for (std::size_t place = 0; row.well_quoted && place < row.cells.size(); ++place) {
    const auto column = read_column(row, place);
    arrival = arrival || (column && column->first == Field::arrival);
    service = service || (column && column->first == Field::service);
  }
  return (arrival ? 1 : 0) + (service ? 1 : 0);
}

/// The first row that is most like a header, and a reader that stands after it.
std::pair<CsvRow, CsvReader> find_header(std::string_view text) {
  for (const int wanted : {2, 1}) {
    for (const char delimiter : delimiters) {
      CsvReader titles(text.substr(0, most_title_bytes), delimiter);
      for (int passed = 0; passed <= most_title_rows; ++passed) {
        const auto row = titles.next(false);
        if (!row) break;
        if (needed_columns_in(*row) < wanted) continue;
        CsvReader whole(text, delimiter);
        for (; passed > 0; --passed) whole.next(false);
        return {whole.next(false).value_or(*row), whole};
      }
    }
  }
  throw Flaw{1, fmt::format("there is no header such as 'arrival_us,service_us' in the first {} "
                            "rows; commas, semicolons or tabs must separate the columns",
                            most_title_rows)};
}

/// Other columns are passed over, but not one that was meant to be read.
void check_other_column(const Header& header, std::string_view cell) {
  for (const Name& name : names) {
    if (header.columns.contains(name.field) || !resembles(cell, name)) continue;
    throw Flaw{header.line,
               fmt::format("unknown column {}; did you mean '{}'? A time's name can end in {}. If "
                           "the column is not for the replay, give it another name",
                           quoted(cell), name.text, unit_names)};
  }
}

}  // namespace

Header read_header(std::string_view text) {
  const auto [row, rest] = find_header(text);
  Header header{.line = row.line, .width = 0, .columns = {}, .rows = rest};
  std::vector<std::string_view> others;
  for (std::size_t place = 0; place < row.cells.size(); ++place) {
    if (!row.cells[place].empty()) header.width = place + 1;
    const auto column = read_column(row, place);
    if (!column) {
      others.push_back(row.cells[place]);
    } else if (const auto [first, is_new] = header.columns.insert(*column); !is_new) {
      throw Flaw{row.line, fmt::format("the columns {} and {} say the same; keep one",
                                       quoted(first->second.name), quoted(row.cells[place]))};
    }
  }
  for (const std::string_view cell : others) check_other_column(header, cell);
  for (const Field field : {Field::arrival, Field::service}) {
    if (header.columns.contains(field)) continue;
    throw Flaw{row.line, fmt::format("the header has no '{}' column",
                                     std::ranges::find(names, field, &Name::field)->text)};
  }
  return header;
}

std::optional<Duration> unit_named(std::string_view name) {
  for (const auto& [known, unit] : units) {
    if (std::ranges::equal(name, known, {}, lower)) return unit;
  }
  return std::nullopt;
}

std::string quoted(std::string_view cell) {
  constexpr std::size_t longest = 40;
  std::string shown(cell.substr(0, longest));
  std::ranges::replace_if(
      shown, [](unsigned char byte) { return byte < ' '; }, ' ');
  return fmt::format("'{}{}'", shown, cell.size() > longest ? "..." : "");
}

}  // namespace gmplab::traffic
