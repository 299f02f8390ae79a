#include "replay/csv.hpp"

#include <algorithm>
#include <array>

namespace gmplab::traffic {
namespace {

constexpr std::string_view byte_order_mark = "\ufeff";
constexpr std::array<std::string_view, 4> blanks{" ", "\t", "\u00a0", "\u202f"};

/// The position of the quote that closes a cell which starts with one.
std::size_t closing_quote(std::string_view text) {
  std::size_t at = text.find('"', 1);
  while (at != std::string_view::npos && text.substr(at).starts_with("\"\"")) {
    at = text.find('"', at + 2);
  }
  return at;
}

/// Whether the line is a comment. A spreadsheet's "#DIV/0!", "#N/A" or "####" does not start one.
bool is_comment(std::string_view text, char delimiter) {
  if (!text.starts_with('#')) return false;
  const std::string_view line = text.substr(0, text.find_first_of("\n\r"));
  const std::size_t end = line.find(delimiter);
  if (end == std::string_view::npos || end == 1) return true;
  const bool hides_number =
      std::string_view("+-.0123456789").find(line[1]) != std::string_view::npos;
  return hides_number || std::ranges::any_of(line.substr(0, end), [](char letter) {
           return letter == ' ' || (letter >= 'a' && letter <= 'z');
         });
}

std::size_t line_breaks(std::string_view text) {
  return std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r'));
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : blanks) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

CsvReader::CsvReader(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {
  if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
}

std::optional<CsvRow> CsvReader::next(bool skip_comments) {
  while (!rest_.empty()) {
    if (skip_comments && is_comment(rest_, delimiter_)) {
      finish_line();
      continue;
    }
    CsvRow row = take_row();
    if (!row.well_quoted || !std::ranges::all_of(row.cells, &std::string_view::empty)) return row;
  }
  return std::nullopt;
}

CsvRow CsvReader::take_row() {
  CsvRow row;
  row.line = line_;
  for (;; rest_.remove_prefix(1)) {
    const auto cell = take_cell();
    row.well_quoted = cell.has_value();
    row.cells.push_back(trimmed(cell.value_or("")));
    if (!cell || !rest_.starts_with(delimiter_)) break;
  }
  finish_line();
  return row;
}

/// Leaves the delimiter or the line's end that follows it. Takes nothing if it is badly quoted.
std::optional<std::string_view> CsvReader::take_cell() {
  const std::array ends{delimiter_, '\n', '\r'};
  while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  if (!rest_.starts_with('"')) return take_until({ends.data(), ends.size()});

  const std::string_view whole = rest_;
  const std::size_t closing = closing_quote(whole);
  if (closing == std::string_view::npos) return std::nullopt;
  rest_.remove_prefix(closing + 1);
  if (!trimmed(take_until({ends.data(), ends.size()})).empty()) {
    rest_ = whole;
    return std::nullopt;
  }
  const std::string_view cell = whole.substr(1, closing - 1);
  line_ += line_breaks(cell);
  return cell;
}

std::string_view CsvReader::take_until(std::string_view ends) {
  const std::string_view taken(rest_.begin(), std::ranges::find_first_of(rest_, ends));
  rest_.remove_prefix(taken.size());
  return taken;
}

void CsvReader::finish_line() {
  take_until("\n\r");
  if (rest_.starts_with('\r')) rest_.remove_prefix(1);
  if (rest_.starts_with('\n')) rest_.remove_prefix(1);
  ++line_;
}

}  // namespace gmplab::traffic
