#include "http/message.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>

namespace gmplab::http {
namespace {

/// Removes what comes before the first `separator`, and that too, and returns the former.
std::string_view cut(std::string_view& text, char separator) {
  const std::string_view first = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(first.size() + 1, text.size()));
  return first;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blank = " \t\r";
  text.remove_prefix(std::min(text.find_first_not_of(blank), text.size()));
  return text.substr(0, text.find_last_not_of(blank) + 1);
}

bool is_word(std::string_view text, std::string_view lower_case) {
  return std::ranges::equal(text, lower_case, {}, [](char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
  });
}

void read_request_line(std::string_view line, Head& head) {
  const std::string_view method = cut(line, ' ');
  std::string_view target = cut(line, ' ');
  head.path = cut(target, '?');
  head.wants_body = method != "HEAD";
  head.keep_alive = line == "HTTP/1.1";
  if (line != "HTTP/1.1" && line != "HTTP/1.0") {
    head.status = Status::bad_request;
  } else if (method != "GET" && method != "HEAD") {
    head.status = Status::not_implemented;
  }
}

void read_field(std::string_view line, Head& head) {
  const std::string_view name = cut(line, ':');
  if (is_word(name, "connection")) {
    while (!line.empty()) head.keep_alive &= !is_word(trim(cut(line, ',')), "close");
  }
  const bool has_body =
      is_word(name, "transfer-encoding") || (is_word(name, "content-length") && trim(line) != "0");
  if (has_body && head.status == Status::ok) head.status = Status::not_implemented;
}

std::string_view phrase(Status status) {
  switch (status) {
    case Status::bad_request:
      return "Bad Request";
    case Status::not_found:
      return "Not Found";
    case Status::head_too_large:
      return "Request Header Fields Too Large";
    case Status::not_implemented:
      return "Not Implemented";
    case Status::ok:
      break;
  }
  return "OK";
}

}  // namespace

std::optional<Head> parse_request(std::string_view bytes) {
  const std::string_view allowed = bytes.substr(0, longest_head);
  Head head;
  bool begun = false;
  for (std::string_view rest = allowed; rest.find('\n') != std::string_view::npos;) {
    const std::string_view line = trim(cut(rest, '\n'));
    if (!line.empty()) {
      (begun ? read_field : read_request_line)(line, head);
      begun = true;
    } else if (begun) {
      head.size = allowed.size() - rest.size();
      head.keep_alive &= head.status == Status::ok;
      return head;
    }
  }
  if (allowed.size() < longest_head) return std::nullopt;
  return Head{.size = longest_head, .status = Status::head_too_large};
}

std::string format_request(std::string_view path) {
  return fmt::format("GET {} HTTP/1.1\r\nHost: localhost\r\n\r\n", path);
}

std::string format_reply(const Head& head, Duration served) {
  const std::string body = head.status == Status::ok
                               ? fmt::format(FMT_COMPILE("{}\n"), served.count())
                               : fmt::format("{}\n", phrase(head.status));
  return fmt::format(
      FMT_COMPILE("HTTP/1.1 {} {}\r\nContent-Type: text/plain\r\nContent-Length: {}\r\n{}\r\n{}"),
      static_cast<int>(head.status), phrase(head.status), body.size(),
      head.keep_alive ? "" : "Connection: close\r\n", head.wants_body ? body : "");
}

std::optional<Duration> parse_reply(std::string_view bytes) {
  const std::size_t gap = bytes.find("\r\n\r\n");
  if (gap == std::string_view::npos) return std::nullopt;
  const std::string_view body = bytes.substr(gap + 4);
  if (!body.ends_with('\n')) return std::nullopt;
  const auto served = parse_number(body.substr(0, body.size() - 1));
  if (!served || !bytes.starts_with("HTTP/1.1 200 ")) {
    throw std::runtime_error(fmt::format("the server replied '{}'", cut(bytes, '\r')));
  }
  return Duration(*served);
}

std::optional<std::int64_t> parse_number(std::string_view text) {
  std::int64_t number = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end || number < 0) return std::nullopt;
  return number;
}

}  // namespace gmplab::http
