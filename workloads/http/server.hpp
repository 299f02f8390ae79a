#pragma once

#include <cstdint>
#include <gmplab/atomic.hpp>
#include <gmplab/net.hpp>
#include <gmplab/per_p.hpp>
#include <gmplab/workload.hpp>

#include "http/message.hpp"
#include "open_loop/synthetic_arrivals.hpp"

namespace gmplab::http {

/// A keep-alive server on loopback, written as in Go: one G accepts, and each connection has a G.
///
///     /N      does the work of request N of the plan
///     /       does that of another request each time
///     /ping   does none
class Server {
 public:
  Server(const traffic::SyntheticArrivals& plan, int procs)
      : plan_(plan), replies_(procs), refusals_(procs) {}

  /// Serves from now until the end of the run. Returns the port, which is any free one for 0.
  std::uint16_t start(std::uint16_t port);

  // After the run.

  std::int64_t replies() const { return replies_.sum(); }
  void report(workload::Report& report) const;

 private:
  void accept_all(const net::Listener& listener);
  void converse(const net::Conn& conn, std::int64_t first_index);
  bool answer(const net::Conn& conn, Head head, std::int64_t spare_index);
  Duration perform(std::int64_t index) const;

  const traffic::SyntheticArrivals& plan_;
  PerP<std::int64_t> replies_;
  PerP<std::int64_t> refusals_;
  Atomic<std::int64_t> open_{0};

  // Only the G that accepts writes these.
  std::int64_t accepted_ = 0;
  std::int64_t most_open_ = 0;
  std::int64_t accept_errors_ = 0;
};

}  // namespace gmplab::http
