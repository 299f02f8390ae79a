#pragma once

#include <algorithm>
#include <array>
#include <gmplab/gmplab.hpp>
#include <gmplab/net.hpp>
#include <gmplab/random.hpp>
#include <string>

namespace gmplab::check {

using Ends = std::array<net::Conn, 2>;

inline Ends pipe_ends() { return net::pipe().or_throw(); }

inline Ends tcp_ends() {
  const net::Listener listener = net::listen().or_throw();
  net::Conn client = net::dial(listener.address()).or_throw();
  return {std::move(client), listener.accept().or_throw()};
}

/// Both kinds of connection, for tests that hold for either.
inline constexpr std::array both_kinds{pipe_ends, tcp_ends};

inline void put(const net::Conn& conn, std::string_view bytes) { conn.write(bytes).or_throw(); }

/// Reads `count` bytes, or as many as come before the end.
inline std::string take(const net::Conn& conn, std::size_t count = std::string::npos) {
  std::string all;
  std::array<char, 4096> buffer;
  while (all.size() < count) {
    const std::span room(buffer.data(), std::min(buffer.size(), count - all.size()));
    const std::size_t size = conn.read(room).or_throw();
    if (size == 0) break;
    all.append(buffer.data(), size);
  }
  return all;
}

inline std::error_code read_error(const net::Conn& conn) {
  std::array<char, 1> byte{};
  return conn.read(byte).error;
}

inline std::string random_bytes(Random& random, std::size_t size) {
  std::string bytes(size, ' ');
  for (char& byte : bytes) byte = static_cast<char>(random.below(256));
  return bytes;
}

/// Runs each function as a G, and waits for them all.
template <class... Functions>
void together(const Functions&... functions) {
  WaitGroup running(sizeof...(functions));
  const auto start = [&](const auto& function) {
    go([&running, &function] {
      function();
      running.done();
    });
  };
  (start(functions), ...);
  running.wait();
}

}  // namespace gmplab::check
