#include "trace/chrome_file.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <gmplab/errors.hpp>
#include <system_error>
#include <utility>

namespace gmplab::core {
namespace {

constexpr std::string_view opening = R"({"displayTimeUnit":"ns","otherData":{)";

// The format knows only processes and threads. Each process here is a group of tracks.
constexpr int ps_group = 1;
constexpr int ms_group = 2;
constexpr int others_group = 3;
constexpr int queues_group = 4;

/// Viewers take thread 0 for the kernel's idle task, and expect no number in two processes.
std::pair<int, int> numbers_of(Track track) {
  constexpr int room = 10'000;
  if (track.kind == Track::Kind::p) return {ps_group, room + track.index};
  if (track.kind == Track::Kind::m) return {ms_group, 3 * room + track.index};
  return {others_group, 2 * room + (track.kind == Track::Kind::sysmon ? 2 * track.index : 1)};
}

std::string name_of(Track track) {
  if (track.kind == Track::Kind::sysmon) return track.index == 0 ? "sysmon" : "dispatcher";
  if (track.kind == Track::Kind::outside) return "outside";
  return fmt::format("{} {}", track.kind == Track::Kind::p ? 'P' : 'M', int{track.index});
}

std::string microseconds(Duration time) {
  return fmt::format("{}.{:03}", time.count() / 1000, time.count() % 1000);
}

/// Opens the file for writing, unless that would destroy anything but an earlier trace.
std::FILE* open_for_trace(const std::string& path) {
  std::error_code not_a_regular_file;
  if (std::filesystem::file_size(path, not_a_regular_file) > 0 && !not_a_regular_file) {
    const std::string expected = fmt::format(R"({}"gmplab_trace":)", opening);
    std::string start(expected.size(), ' ');
    std::ifstream(path).read(start.data(), std::ssize(start));
    if (start != expected) {
      throw BadInput(
          fmt::format("'{}' exists and is not a trace. Move it, or choose another name", path));
    }
  }
  return std::fopen(path.c_str(), "we");
}

}  // namespace

ChromeFile::ChromeFile(std::string path)
    : path_(std::move(path)), file_(open_for_trace(path_), std::fclose) {
  if (file_) return;
  throw BadInput(fmt::format("cannot write the trace to '{}': {}", path_,
                             std::generic_category().message(errno)));
}

std::string ChromeFile::quoted(std::string_view text) {
  std::string json = "\"";
  for (const char c : text) {
    const bool plain = static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\';
    json += plain ? std::string(1, c) : fmt::format("\\u{:04x}", static_cast<int>(c));
  }
  return json + '"';
}

void ChromeFile::begin(std::string_view about, Time origin) {
  origin_ = origin;
  put(fmt::format(R"({}{}}},"traceEvents":[)", opening, about));
  for (const auto& [group, name] :
       {std::pair(ps_group, "Ps"), std::pair(ms_group, "Ms"),
        std::pair(others_group, "Other threads"), std::pair(queues_group, "Queued Gs")}) {
    put(group == ps_group ? "\n" : ",\n");
    put(fmt::format(R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":"{}"}}}})", group,
                    name));
  }
}

void ChromeFile::name(Track track) {
  const auto [group, thread] = numbers_of(track);
  put(",\n");
  put(fmt::format(R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":"{}"}}}})",
                  group, thread, name_of(track)));
}

void ChromeFile::slice(Spot from, Time to, std::string_view category, std::string_view name,
                       std::string_view arguments) {
  put(",\n");
  put(fmt::format(R"({{"ph":"X",{},"dur":{},"cat":"{}","name":"{}")", at(from),
                  microseconds(to - from.time), category, name));
  put(arguments.empty() ? "}" : fmt::format(R"(,"args":{{{}}}}})", arguments));
}

void ChromeFile::arrow(Spot from, Spot to, std::string_view name) {
  const std::string which = fmt::format(R"("id":{},"cat":"arrow","name":"{}")", ++arrows_, name);
  put(",\n");
  put(fmt::format(R"({{"ph":"s",{},{}}})", at(from), which));
  put(",\n");
  put(fmt::format(R"({{"ph":"f","bp":"e",{},{}}})", at(to), which));
}

void ChromeFile::count(Time time, std::string_view name, std::int64_t value) {
  put(",\n");
  put(fmt::format(R"({{"ph":"C","pid":{},"ts":{},"name":"{}","args":{{"Gs":{}}}}})", queues_group,
                  microseconds(time - origin_), name, value));
}

void ChromeFile::close() {
  put("\n]}\n");
  const bool failed = std::ferror(file_.get()) != 0;
  if (std::fclose(file_.release()) == 0 && !failed) return;
  throw std::system_error(errno, std::generic_category(),
                          fmt::format("cannot write the trace to '{}'", path_));
}

void ChromeFile::put(std::string_view text) {
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), file_.get()));  // `close` asks.
}

std::string ChromeFile::at(Spot spot) const {
  const auto [group, thread] = numbers_of(spot.track);
  return fmt::format(R"("pid":{},"tid":{},"ts":{})", group, thread,
                     microseconds(spot.time - origin_));
}

}  // namespace gmplab::core
