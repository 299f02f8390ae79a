#include "replay/trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <gmplab/errors.hpp>
#include <system_error>
#include <tuple>
#include <utility>

#include "open_loop/arrivals.hpp"
#include "replay/columns.hpp"
#include "replay/decimal.hpp"

namespace gmplab::traffic {
namespace {

using namespace std::chrono_literals;

/// A limit, so that the times of all requests together fit a Duration.
constexpr Duration longest_task = 30min;

/// Makes sure that the file's points or commas are decimal marks. Taken for one, the separator in
/// "12,500" would make a time a thousand times too short.
class DecimalMarkCheck {
 public:
  explicit DecimalMarkCheck(char delimiter) : usual_(delimiter == ';' ? ',' : '.') {}

  void see(const Decimal& number, std::string_view cell, std::size_t line) {
    if (number.mark() == 0) return;
    if (mark_ == 0) std::tie(mark_, first_, line_) = std::tuple(number.mark(), cell, line);
    if (number.mark() != mark_) {
      throw Flaw{line, fmt::format("{} and {} in line {} have different decimal marks; save the "
                                   "numbers with one kind, and without separators of thousands",
                                   quoted(cell), quoted(first_), line_)};
    }
    certain_ = certain_ || mark_ == usual_ || !number.may_be_grouped();
  }

  void conclude() const {
    if (mark_ == 0 || certain_) return;
    throw Flaw{line_, fmt::format("the '{}' in {} may separate thousands or decimals; save the "
                                  "numbers without the first, and with '{}' for the second",
                                  mark_, quoted(first_), usual_)};
  }

 private:
  char usual_;
  char mark_ = 0;
  bool certain_ = false;
  std::string_view first_;
  std::size_t line_ = 0;
};

/// The least and the greatest of some times, and their lines.
struct Range {
  void add(Duration time, std::size_t line) {
    low = std::min(low, {time, line});
    high = std::max(high, {time, line});
  }
  Duration length() const { return high < low ? 0ns : high.first - low.first; }

  std::pair<Duration, std::size_t> low{Duration::max(), 0};
  std::pair<Duration, std::size_t> high{Duration::min(), 0};
};

/// Reads the rows below a header. Throws Flaw.
class TraceReader {
 public:
  TraceReader(Header header, std::optional<Duration> unit)
      : header_(std::move(header)), unit_(unit), marks_(header_.rows.delimiter()) {}

  Trace read() {
    check_unit();
    Trace trace{.requests = {}, .has_priorities = has(Field::priority)};
    // Under a first column that is not read, a '#' may start a request's name.
    const bool skip_comments =
        std::ranges::any_of(header_.columns, [](auto& column) { return column.second.place == 0; });
    while (auto row = header_.rows.next(skip_comments)) {
      row_ = std::move(*row);
      if (trace.requests.size() == most_trace_requests) {
        throw Flaw{row_.line, fmt::format("a trace can have {} requests", most_trace_requests)};
      }
      trace.requests.push_back(read_request());
    }
    if (trace.requests.empty()) throw Flaw{header_.line, "no request follows the header"};
    marks_.conclude();
    check_length();
    check_deadlines();
    for (TracedRequest& request : trace.requests) request.arrival -= arrivals_.low.first;
    std::ranges::stable_sort(trace.requests, {}, &TracedRequest::arrival);
    return trace;
  }

 private:
  bool has(Field field) const { return header_.columns.contains(field); }
  const Column& column(Field field) const { return header_.columns.at(field); }
  std::string_view cell(Field field) const {
    return has(field) ? row_.cells[column(field).place] : "";
  }

  [[noreturn]] void reject(Field field, std::string_view cause) const {
    throw Flaw{row_.line, fmt::format("{} under {} {}", quoted(cell(field)),
                                      quoted(column(field).name), cause)};
  }

  // One row.

  TracedRequest read_request() {
    check_shape();
    TracedRequest request{.arrival = read_time(Field::arrival),
                          .service = read_task(Field::service)};
    arrivals_.add(request.arrival, row_.line);
    if (!cell(Field::blocking).empty()) request.blocking = read_task(Field::blocking);
    if (!cell(Field::deadline).empty()) request.deadline = read_deadline(request.arrival);
    if (!cell(Field::priority).empty()) request.priority = read_priority();
    return request;
  }

  void check_shape() {
    if (!row_.well_quoted) throw Flaw{row_.line, "a quote is not closed at the end of its cell"};
    while (row_.cells.size() > header_.width && row_.cells.back().empty()) row_.cells.pop_back();
    if (row_.cells.size() == header_.width) return;
    const bool commas = row_.cells.size() > header_.width && header_.rows.delimiter() == ',';
    throw Flaw{row_.line,
               fmt::format("the header in line {} has {} cells, and this row has {}{}",
                           header_.line, header_.width, row_.cells.size(),
                           commas ? "; decimal commas need semicolons between the columns" : "")};
  }

  /// The number, and what follows it in its cell.
  std::pair<Decimal, std::string_view> read_number(Field field) {
    std::string_view rest = cell(field);
    if (rest.empty()) {
      throw Flaw{row_.line, fmt::format("the cell under {} is empty", quoted(column(field).name))};
    }
    const auto number = Decimal::take(rest);
    if (!number) reject(field, "is not a number");
    if (rest.find_first_of("0123456789") != std::string_view::npos) {
      reject(field, "is not a plain number; dates and separators of thousands are not read");
    }
    marks_.see(*number, cell(field), row_.line);
    return {*number, trimmed(rest)};
  }

  Duration unit_of(Field field, const Decimal& number, std::string_view suffix) const {
    if (!suffix.empty()) {
      if (const auto own = unit_named(suffix)) return *own;
      reject(field, fmt::format("has an unknown unit; use {}", unit_names));
    }
    if (const auto unit = column(field).unit ? column(field).unit : unit_) return *unit;
    if (number.is_zero()) return 1ns;
    reject(field, fmt::format("has no unit; end the column's name in {}, as in 'service_us', or "
                              "set workload.unit",
                              unit_names));
  }

  Duration read_time(Field field) {
    const auto [number, suffix] = read_number(field);
    const Duration unit = unit_of(field, number, suffix);
    const auto ticks = number.times(unit.count());
    if (!ticks) reject(field, "is over a hundred years; is the unit right?");
    const Duration time(*ticks);
    if (time > longest_traffic && number.last_place() > 0 &&
        unit * std::pow(10.0, number.last_place()) >= 1s) {
      reject(field, "has lost its last digits, as in a spreadsheet; save the number in full");
    }
    return time;
  }

  Duration read_task(Field field) {
    const Duration time = read_time(field);
    if (time < 0ns) reject(field, "is negative");
    if (time > longest_task) reject(field, "is over the limit of 30 minutes; is the unit right?");
    return time;
  }

  Duration read_deadline(Duration arrival) {
    const bool absolute = column(Field::deadline).origin == Origin::clock;
    const Duration written = read_time(Field::deadline);
    const Duration allowed = absolute ? written - arrival : written;
    if (allowed <= 0ns) {
      reject(Field::deadline, "is not after the arrival; for no deadline, leave the cell empty");
    }
    if (allowed > longest_traffic) {
      reject(Field::deadline,
             fmt::format("is over {} s after the arrival{}", longest_traffic.count(),
                         absolute ? "" : "; for a point in time, call it 'absolute_deadline'"));
    }
    deadlines_.add(written, row_.line);
    deadlines_less_arrivals_.add(written - arrival, row_.line);
    return allowed;
  }

  int read_priority() {
    const auto [number, suffix] = read_number(Field::priority);
    if (!suffix.empty() || !number.is_whole()) reject(Field::priority, "is not a whole number");
    const auto value = number.times(1);
    if (!value || !std::in_range<int>(*value)) reject(Field::priority, "does not fit 32 bits");
    return static_cast<int>(*value);
  }

  // The whole file.

  void check_unit() const {
    bool differs = false;
    for (const auto& [field, each] : header_.columns) {
      if (field == Field::priority) continue;
      if (!unit_ || !each.unit) return;
      differs = differs || each.unit != unit_;
    }
    if (!differs) return;
    throw Flaw{header_.line,
               "every time has its unit here, and workload.unit names another; leave that out"};
  }

  void check_length() const {
    if (arrivals_.length() <= longest_traffic) return;
    throw Flaw{
        arrivals_.high.second,
        fmt::format("this request arrives {:.3g} s after that in line {}, and the limit is "
                    "{} s; is the unit right?",
                    arrivals_.length() / 1.0s, arrivals_.low.second, longest_traffic.count())};
  }

  /// Refuses deadlines that were taken as relative but look absolute, since they rise with
  /// arrivals.
  void check_deadlines() const {
    if (!has(Field::deadline) || column(Field::deadline).origin != Origin::unstated) return;
    if (deadlines_less_arrivals_.low.first <= 0ns) return;
    if (deadlines_less_arrivals_.length() >= deadlines_.length() / 2) return;
    throw Flaw{header_.line,
               fmt::format("{} counts from each arrival, but its values rise with the arrivals; "
                           "call it 'absolute_deadline' if they are points in time, or else "
                           "'relative_deadline'",
                           quoted(column(Field::deadline).name))};
  }

  Header header_;
  std::optional<Duration> unit_;
  CsvRow row_;
  DecimalMarkCheck marks_;
  Range arrivals_;
  Range deadlines_;
  Range deadlines_less_arrivals_;
};

std::string read_file(const std::string& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error == std::errc::not_supported) throw BadInput(path + ": a trace must be a plain file");
  if (error) throw BadInput(fmt::format("cannot read the trace {}: {}", path, error.message()));
  if (size > most_trace_bytes) {
    throw BadInput(fmt::format("{}: a trace can have {} MiB, and this has {} bytes", path,
                               most_trace_bytes >> 20U, size));
  }
  std::string text(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text))) {
    throw BadInput(
        fmt::format("cannot read the trace {}: {}", path, std::generic_category().message(errno)));
  }
  return text;
}

}  // namespace

Trace parse_trace(std::string_view text, std::string_view name, std::optional<Duration> unit) {
  if (text.empty()) throw BadInput(fmt::format("{}: the file is empty", name));
  if (text.find('\0') != std::string_view::npos) {
    throw BadInput(fmt::format(
        "{}: this is UTF-16, a workbook, an archive or other binary data; save it as CSV in UTF-8",
        name));
  }
  try {
    return TraceReader(read_header(text), unit).read();
  } catch (const Flaw& flaw) {
    throw BadInput(fmt::format("{}:{}: {}", name, flaw.line, flaw.cause));
  }
}

Trace read_trace(const std::string& path, std::optional<Duration> unit) {
  return parse_trace(read_file(path), path, unit);
}

}  // namespace gmplab::traffic
