#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "http/message.hpp"
#include "peers/harness/fork_join.hpp"

// Every case, for a runtime `R` whose tasks can block. It has the interface of std::thread and its
// kin: `R::start(f)` gives an `R::Task`, and there are `R::yield()`, `R::Mutex`, `R::Promise` and
// an unbuffered `R::Channel`.

namespace peer {

/// A group of tasks that is waited for by a count. They are detached, since a task that is still to
/// be joined keeps its stack.
template <class R>
class Counted {
 public:
  explicit Counted(std::int64_t count) : running_(count + 1) {}

  template <class F>
  void run(F task) {
    R::start([this, task] {
      task();
      // Moved, since the waiter may destroy this object before set_value has returned.
      if (--running_ == 0) typename R::Promise(std::move(*all_done_)).set_value();
    }).detach();
  }
  /// A promise costs an allocation, so there is none if the tasks have all ended.
  void wait() {
    if (running_ == 1) return;
    auto done = all_done_.emplace().get_future();
    if (--running_ > 0) done.wait();
  }

 private:
  /// The running tasks, plus one for the waiter until it has made the promise.
  std::atomic<std::int64_t> running_;
  std::optional<typename R::Promise> all_done_;
};

/// Times `task` in that many tasks at once.
template <class R, class F>
Timing together(std::int64_t count, const F& task) {
  return measure([&] {
    Counted<R> group(count);
    for (std::int64_t started = 0; started < count; ++started) group.run(task);
    group.wait();
  });
}

template <class R>
Record yield(const Request& request) {
  const std::int64_t tasks = request.integer("tasks");
  const std::int64_t rounds = request.integer("rounds");
  std::atomic<std::int64_t> yields = 0;
  const Timing timing = together<R>(tasks, [&yields, rounds] {
    std::int64_t round = 0;
    for (; round < rounds; ++round) R::yield();
    yields += round;
  });
  return {timing, tasks * rounds, "yields", yields, tasks * rounds};
}

template <class R>
Record pingpong(const Request& request) {
  request.require("pairs", "1");
  const std::int64_t rounds = request.integer("rounds");
  typename R::Channel ping;
  typename R::Channel pong;
  std::int64_t count = 0;
  const Timing timing = measure([&] {
    typename R::Task echo = R::start([&ping, &pong, rounds] {
      for (std::int64_t round = 0; round < rounds; ++round) pong.push(ping.value_pop() + 1);
    });
    for (std::int64_t round = 0; round < rounds; ++round) {
      ping.push(count);
      count = pong.value_pop();
    }
    echo.join();
  });
  return {timing, rounds, "round_trips", count, rounds};
}

template <class R>
Record mutex(const Request& request) {
  request.require("hold", "0ns");
  request.require("between", "0ns");
  const std::int64_t tasks = request.integer("tasks");
  const std::int64_t rounds = request.integer("rounds");
  typename R::Mutex lock;
  std::int64_t count = 0;
  const Timing timing = together<R>(tasks, [&lock, &count, rounds] {
    for (std::int64_t round = 0; round < rounds; ++round) {
      const std::lock_guard held(lock);
      ++count;
    }
  });
  return {timing, tasks * rounds, "count", count, tasks * rounds};
}

template <class R>
Record any_case(const Request& request) {
  if (request.workload == "yield") return yield<R>(request);
  if (request.workload == "pingpong") return pingpong<R>(request);
  if (request.workload == "mutex") return mutex<R>(request);
  return fork_join_case<R>(request);
}

/// Serves one connection with gmplab's parser. At its end `read` returns 0 and `write` false.
template <class Read, class Write>
void converse(Read read, Write write) {
  namespace http = gmplab::http;
  std::array<char, 1024> buffer;
  std::string pending;
  while (const std::size_t size = read(std::span(buffer))) {
    pending.append(buffer.data(), size);
    while (auto head = http::parse_request(pending)) {
      if (head->status == http::Status::ok && head->path != "/ping") {
        head->status = http::Status::not_found;
      }
      if (!write(http::format_reply(*head, {})) || !head->keep_alive) return;
      pending.erase(0, head->size);
    }
  }
}

}  // namespace peer
