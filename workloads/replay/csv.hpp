#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace gmplab::traffic {

struct CsvRow {
  /// Where it starts, from 1.
  std::size_t line = 0;
  /// Without their quotes and the blanks around them. A doubled quote stays doubled.
  std::vector<std::string_view> cells;
  /// False if a quote is never closed, or text follows the one that closes it. The row then ends
  /// with that line, and its cells mean nothing.
  bool well_quoted = true;
};

/// Goes through CSV text, whose lines may end in LF, CRLF or CR. A copy keeps its place.
class CsvReader {
 public:
  CsvReader(std::string_view text, char delimiter);

  char delimiter() const { return delimiter_; }
  /// Passes over rows whose cells are all empty, and comments that start with '#' if asked to.
  /// Empty at the end.
  std::optional<CsvRow> next(bool skip_comments);

 private:
  CsvRow take_row();
  std::optional<std::string_view> take_cell();
  std::string_view take_until(std::string_view ends);
  void finish_line();

  std::string_view rest_;
  char delimiter_;
  std::size_t line_ = 1;
};

/// Without spaces, tabs and no-break spaces at either end.
std::string_view trimmed(std::string_view text);

}  // namespace gmplab::traffic
