// The one client of every runtime's `http` server:  http-load SERVER [PRESET]
//
// It starts the server, which is a peer or else gmplab's runner with that preset, and keeps one
// request for /ping in flight on each connection. The CPU time and the memory are the server's.

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <deque>
#include <thread>

#include "http/message.hpp"
#include "peers/harness/harness.hpp"

namespace {

using peer::checked;

/// A client thread that is busier than this may be what limits the rate.
constexpr double saturated = 0.95;

struct Server {
  pid_t process;
  std::uint16_t port;
};

std::string serving_request(int procs, const char* preset) {
  if (preset == nullptr) {
    return fmt::format(R"({{"workload": "http", "procs": {}, "settings": {{}}}})", procs);
  }
  return fmt::format(R"({{"command": "run", "workload": "http", "policy": {:?}, "procs": {},)"
                     R"( "set": {{"workload.serve": "1h", "workload.port": 0}}}})",
                     preset, procs);
}

/// The server dies with this process.
Server start_server(const char* program, const std::string& request) {
  std::array<int, 2> input{};
  std::array<int, 2> output{};
  checked(pipe2(input.data(), O_CLOEXEC), "make a pipe");
  checked(pipe2(output.data(), O_CLOEXEC), "make a pipe");
  checked(write(input[1], request.data(), request.size()), "write the request");
  close(input[1]);
  const pid_t process = checked(fork(), "start the server");
  if (process == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(input[0], STDIN_FILENO);
    dup2(output[1], STDOUT_FILENO);
    dup2(output[1], STDERR_FILENO);
    checked(execl(program, program, nullptr), "run the server");
  }
  close(output[1]);

  constexpr std::string_view greeting = "serving http://127.0.0.1:";
  std::string line;
  for (char next = 0; read(output[0], &next, 1) == 1 && next != '\n';) line += next;
  if (!line.starts_with(greeting)) peer::fail("the server did not start: " + line);
  return {process, static_cast<std::uint16_t>(std::stoi(line.substr(greeting.size())))};
}

/// One thread's connections.
class Client {
 public:
  void connect(std::uint16_t port) {
    const int descriptor = checked(socket(AF_INET, SOCK_STREAM, 0), "open a socket");
    const int on = 1;
    checked(setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "set TCP_NODELAY");
    const sockaddr_in to{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    checked(::connect(descriptor, reinterpret_cast<const sockaddr*>(&to), sizeof to), "connect");
    epoll_event event{EPOLLIN, {.ptr = &connections_.emplace_back(Connection{descriptor})}};
    checked(epoll_ctl(poller_, EPOLL_CTL_ADD, descriptor, &event), "watch a connection");
  }

  /// Returns once all are answered, with the number of replies that were right to the byte.
  std::int64_t ask(std::int64_t requests) {
    std::int64_t sent = 0;
    std::int64_t right = 0;
    const auto send_next = [&](const Connection& on) {
      if (sent++ >= requests) return;
      checked(send(on.descriptor, request_.data(), request_.size(), MSG_NOSIGNAL), "send");
    };
    std::ranges::for_each(connections_, send_next);
    std::array<epoll_event, 128> events;
    for (std::int64_t answered = 0; answered < requests;) {
      const int ready = epoll_wait(poller_, events.data(), events.size(), -1);
      if (ready < 0 && errno == EINTR) continue;  // It has been suspended.
      for (const epoll_event& event : std::span(events).first(checked(ready, "poll"))) {
        auto& connection = *static_cast<Connection*>(event.data.ptr);
        if (!receive(connection)) continue;
        ++answered;
        right += connection.reply == reply_ ? 1 : 0;
        connection.reply.clear();
        send_next(connection);
      }
    }
    return right;
  }

  std::int64_t connections() const { return std::ssize(connections_); }

 private:
  struct Connection {
    int descriptor;
    std::string reply = {};
  };

  /// Whether the reply is now whole, or else known to be wrong.
  bool receive(Connection& connection) const {
    std::array<char, 512> buffer;
    const int size = checked(recv(connection.descriptor, buffer.data(), buffer.size(), 0), "read");
    if (size == 0) peer::fail("the server has closed a connection");
    connection.reply.append(buffer.data(), size);
    return connection.reply.size() == reply_.size() || !reply_.starts_with(connection.reply);
  }

  const std::string request_ = gmplab::http::format_request("/ping");
  const std::string reply_ = gmplab::http::format_reply({.keep_alive = true}, {});
  const int poller_ = checked(epoll_create1(0), "make a poller");
  std::deque<Connection> connections_;
};

/// Shares the requests among the clients, each on a thread. Returns how many replies were right.
std::int64_t ask_together(std::deque<Client>& clients, std::int64_t requests) {
  std::atomic<std::int64_t> right = 0;
  std::vector<std::jthread> threads;
  for (std::int64_t place = 0; place < std::ssize(clients); ++place) {
    const std::int64_t share = (requests + place) / std::ssize(clients);
    threads.emplace_back([&, place, share] { right += clients[place].ask(share); });
  }
  threads.clear();
  return right;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 2 && count != 3) peer::fail("usage: http-load SERVER [PRESET]");
  const peer::Request request = peer::read_request();
  const std::int64_t connections = request.integer("connections");
  const std::int64_t requests = request.integer("count");

  // The server has the first CPUs, one for each P. The client has the rest, or else shares those.
  const std::vector<int> cpus = peer::allowed_cpus();
  const std::int64_t spare = std::ssize(cpus) - request.procs;
  if (spare > 0) peer::confine_to(std::span(cpus).first(request.procs));
  const Server server = start_server(arguments[1], serving_request(request.procs, arguments[2]));
  if (spare > 0) peer::confine_to(std::span(cpus).last(spare));

  const std::int64_t useful = std::min<std::int64_t>(2 * request.procs, connections);
  std::deque<Client> clients(std::clamp<std::int64_t>(spare, 1, useful));
  for (std::int64_t made = 0; made < connections; ++made) {
    clients[made % clients.size()].connect(server.port);
  }
  // After this the server has accepted every connection.
  for (Client& client : clients) client.ask(client.connections());

  peer::Record record{{}, requests, "replies", 0, requests};
  const std::clock_t cpu_before = std::clock();
  record.timing =
      peer::measure([&] { record.value = ask_together(clients, requests); }, server.process);
  const std::chrono::duration<double> cpu(1.0 * (std::clock() - cpu_before) / CLOCKS_PER_SEC);
  if (spare <= 0) record.flags.emplace_back("generator_shares_cpu");
  if (cpu / record.timing.wall > saturated * clients.size()) {
    record.flags.emplace_back("generator_saturated");
  }
  // Until it is waited for, its CPU time would look like another program's to a sweep.
  kill(server.process, SIGKILL);
  waitpid(server.process, nullptr, 0);
  peer::finish(record);
}
