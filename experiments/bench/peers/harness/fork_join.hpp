#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "peers/harness/harness.hpp"

// The cases that only fork and join. A runtime `R` has a `Group(count)`, whose `run(f)` starts one
// of that many tasks and whose `wait()` waits for all.

namespace peer {

template <class R>
Record spawn(const Request& request) {
  const std::int64_t tasks = request.integer("tasks");
  std::vector<std::uint8_t> runs(tasks);
  const Timing timing = measure([&] {
    typename R::Group group(tasks);
    for (std::uint8_t& own : runs) group.run([&own] { ++own; });
    group.wait();
  });
  std::int64_t sum = 0;
  for (std::int64_t task = 0; task < tasks; ++task) sum += (task + 1) * runs[task];
  return {timing, tasks, "sum", sum, tasks * (tasks + 1) / 2};
}

inline constexpr std::int64_t fanout = 10;

template <class R>
std::int64_t sum_of(std::int64_t first, std::int64_t leaves) {
  if (leaves == 1) return first;
  const std::int64_t children = std::min(leaves, fanout);
  std::array<std::int64_t, fanout> sums{};
  typename R::Group tasks(children);
  for (std::int64_t child = 0; child < children; ++child) {
    const std::int64_t from = leaves * child / children;
    const std::int64_t to = leaves * (child + 1) / children;
    tasks.run([=, &sums] { sums[child] = sum_of<R>(first + from, to - from); });
  }
  tasks.wait();
  return std::accumulate(sums.begin(), sums.end(), std::int64_t{0});
}

inline std::int64_t nodes(std::int64_t leaves) {
  const std::int64_t children = leaves == 1 ? 0 : std::min(leaves, fanout);
  std::int64_t total = 1;
  for (std::int64_t child = 0; child < children; ++child) {
    total += nodes(leaves * (child + 1) / children - leaves * child / children);
  }
  return total;
}

template <class R>
Record skynet(const Request& request) {
  request.require("fanout", std::to_string(fanout));
  const std::int64_t leaves = request.integer("leaves");
  std::int64_t sum = 0;
  const Timing timing = measure([&] { sum = sum_of<R>(0, leaves); });
  return {timing, nodes(leaves), "sum", sum, leaves * (leaves - 1) / 2};
}

template <class R>
std::int64_t forking_fib(std::int64_t n) {
  if (n < 2) return n;
  std::int64_t forked = 0;
  typename R::Group child(1);
  child.run([&forked, n] { forked = forking_fib<R>(n - 1); });
  const std::int64_t own = forking_fib<R>(n - 2);
  child.wait();
  return forked + own;
}

inline std::int64_t plain_fib(std::int64_t n) {
  std::int64_t value = 0;
  for (std::int64_t next = 1; n > 0; --n) value = std::exchange(next, next + value);
  return value;
}

template <class R>
Record fib(const Request& request) {
  const std::int64_t n = request.integer("n");
  std::int64_t value = 0;
  const Timing timing = measure([&] { value = forking_fib<R>(n); });
  return {timing, plain_fib(n + 1), "value", value, plain_fib(n)};
}

template <class R>
Record fork_join_case(const Request& request) {
  if (request.workload == "spawn") return spawn<R>(request);
  if (request.workload == "skynet") return skynet<R>(request);
  if (request.workload == "fib") return fib<R>(request);
  fail("there is no case '" + request.workload + "'");
}

}  // namespace peer
