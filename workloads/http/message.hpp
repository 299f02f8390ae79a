#pragma once

#include <cstddef>
#include <cstdint>
#include <gmplab/time.hpp>
#include <optional>
#include <string>
#include <string_view>

// The little of HTTP/1.1 that the server and its generator speak: requests without a body, and
// replies whose body is the nanoseconds of work that was done.

namespace gmplab::http {

enum class Status : std::uint16_t {
  ok = 200,
  bad_request = 400,
  not_found = 404,
  head_too_large = 431,
  not_implemented = 501,
};

/// The longest request, in bytes.
inline constexpr std::size_t longest_head = 8192;

struct Head {
  /// Of the whole request, in bytes.
  std::size_t size = 0;
  /// Anything but `ok` also ends the connection.
  Status status = Status::ok;
  /// Without its query. It points into the bytes that were parsed.
  std::string_view path = {};
  bool wants_body = true;
  bool keep_alive = false;
};

/// The first request in `bytes`; empty if it has not all arrived.
std::optional<Head> parse_request(std::string_view bytes);
std::string format_request(std::string_view path);

/// The reply has the head's status.
std::string format_reply(const Head& head, Duration served);
/// Empty if it has not all arrived. Throws std::runtime_error unless its status is `ok`.
std::optional<Duration> parse_reply(std::string_view bytes);

/// Empty unless `text` is a whole number, not negative, that fits.
std::optional<std::int64_t> parse_number(std::string_view text);

}  // namespace gmplab::http
