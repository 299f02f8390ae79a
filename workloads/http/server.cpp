#include "http/server.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <gmplab/gmplab.hpp>

namespace gmplab::http {
namespace {

using namespace std::chrono_literals;

/// What parsing a request and formatting its reply are assumed to take on a simulated machine.
constexpr Duration protocol_cost = 500ns;

/// To close with bytes unread would reset the connection, and the client could lose its reply.
void linger(const net::Conn& conn, std::span<char> scrap) {
  if (conn.close_write()) return;
  conn.set_read_deadline(Clock::now() + 1s);
  while (conn.read(scrap).value > 0) {
  }
}

}  // namespace

std::uint16_t Server::start(std::uint16_t port) {
  auto [listener, error] = net::listen({port});
  if (error) throw std::system_error(error, fmt::format("cannot listen on 127.0.0.1:{}", port));
  port = listener.address().port;
  go([this, listener = std::move(listener)] { accept_all(listener); });
  return port;
}

void Server::report(workload::Report& report) const {
  report.metrics["connections_accepted"] = accepted_;
  report.metrics["connections_peak"] = most_open_;
  report.metrics["accept_errors"] = accept_errors_;
  report.metrics["refused_requests"] = refusals_.sum();
}

void Server::accept_all(const net::Listener& listener) {
  while (true) {
    auto [conn, error] = listener.accept();
    if (error) {
      ++accept_errors_;
      sleep_for(10ms);  // It is out of descriptors or memory, until some connection ends.
      continue;
    }
    most_open_ = std::max(most_open_, open_.fetch_add(1) + 1);
    // Each connection has its own stretch of the plan's requests for "/".
    go([this, conn = std::move(conn), first_index = accepted_++ << 32U] {
      converse(conn, first_index);
      open_.fetch_sub(1);
    });
  }
}

void Server::converse(const net::Conn& conn, std::int64_t first_index) {
  std::array<char, 1024> buffer;
  std::string pending;
  std::int64_t spare_index = first_index;
  while (const std::size_t size = conn.read(buffer).value) {
    pending.append(buffer.data(), size);
    while (const std::optional<Head> head = parse_request(pending)) {
      if (!answer(conn, *head, spare_index++)) return;
      if (!head->keep_alive) return linger(conn, buffer);
      pending.erase(0, head->size);
    }
  }
}

/// False if the client has gone.
bool Server::answer(const net::Conn& conn, Head head, std::int64_t spare_index) {
  charge(protocol_cost);
  Duration served{0};
  if (head.status == Status::ok && head.path != "/ping") {
    if (head.path == "/") {
      served = perform(spare_index);
    } else if (head.path.starts_with('/') && parse_number(head.path.substr(1))) {
      served = perform(*parse_number(head.path.substr(1)));
    } else {
      head.status = Status::not_found;
    }
  }
  ++(head.status == Status::ok ? replies_ : refusals_).local();
  return !conn.write(format_reply(head, served)).error;
}

Duration Server::perform(std::int64_t index) const {
  Duration served{0};
  if (plan_.fanout() == 1) {
    plan_.for_each_task(index, [&](Duration service) { served = service; });
    work(served);
    return served;
  }
  WaitGroup tasks(plan_.fanout());
  plan_.for_each_task(index, [&](Duration service) {
    served += service;
    go([&tasks, service] {
      work(service);
      tasks.done();
    });
  });
  tasks.wait();
  return served;
}

}  // namespace gmplab::http
