// The cases with a thread of the operating system for each task, on as many CPUs as there are Ps.

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <condition_variable>
#include <future>
#include <optional>
#include <thread>

#include "peers/harness/blocking.hpp"

namespace {

/// A channel of one slot, for one sender that waits for an answer before it sends again.
class Slot {
 public:
  void push(std::int64_t value) {
    {
      const std::lock_guard held(mutex_);
      value_ = value;
    }
    filled_.notify_one();
  }

  std::int64_t value_pop() {
    std::unique_lock held(mutex_);
    filled_.wait(held, [this] { return value_.has_value(); });
    return *std::exchange(value_, std::nullopt);
  }

 private:
  std::mutex mutex_;
  std::condition_variable filled_;
  std::optional<std::int64_t> value_;
};

struct Threads {
  using Task = std::thread;
  using Mutex = std::mutex;
  using Promise = std::promise<void>;
  using Channel = Slot;
  using Group = peer::Counted<Threads>;

  template <class F>
  static Task start(F task) {
    return Task(std::move(task));
  }
  static void yield() { std::this_thread::yield(); }
};

void converse(int socket) {
  const int on = 1;
  peer::checked(setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "set TCP_NODELAY");
  peer::converse(
      [=](std::span<char> room) {
        return std::max<ssize_t>(recv(socket, room.data(), room.size(), 0), 0);
      },
      [=](const std::string& reply) {
        return send(socket, reply.data(), reply.size(), MSG_NOSIGNAL) == std::ssize(reply);
      });
  close(socket);
}

[[noreturn]] void serve() {
  const int listener = peer::checked(socket(AF_INET, SOCK_STREAM, 0), "open a socket");
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  peer::checked(bind(listener, generic, size), "bind");
  peer::checked(listen(listener, SOMAXCONN), "listen");
  peer::checked(getsockname(listener, generic, &size), "read the port");
  fmt::print(stderr, "serving http://127.0.0.1:{}/\n", ntohs(address.sin_port));
  while (true) {
    std::thread(converse, peer::checked(accept(listener, nullptr, nullptr), "accept")).detach();
  }
}

}  // namespace

int main() {
  const peer::Request request = peer::read_request();
  const std::vector<int> cpus = peer::allowed_cpus();
  peer::confine_to(std::span(cpus).first(std::min<std::size_t>(request.procs, cpus.size())));
  if (request.workload == "http") serve();
  peer::finish(peer::any_case<Threads>(request));
}
