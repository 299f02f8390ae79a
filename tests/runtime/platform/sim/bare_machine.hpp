#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <gmplab/atomic.hpp>
#include <gmplab/platform/machine.hpp>
#include <gmplab/platform/thread.hpp>
#include <map>
#include <stdexcept>
#include <string>
#include <utility>

namespace gmplab::test {

/// In nanoseconds.
inline constexpr double ms = 1e6;

/// An atomic on a line of its own, which the CPU that makes it holds at first.
struct alignas(platform::cache_line) Word : Atomic<std::uint32_t> {
  constexpr Word(std::uint32_t value = 0) : Atomic(value) {
    if (!std::is_constant_evaluated()) store(value, std::memory_order_relaxed);
  }
};

/// A simulated machine with no scheduler on it. A stall throws std::runtime_error.
struct BareMachine {
  std::string name = "ideal";
  Overrides settings = {};
  std::uint64_t seed = 1;
  std::function<void()> at_rest = {};

  /// Returns the machine's counters.
  std::map<std::string, std::uint64_t> run(std::function<void()> main) const {
    const auto machine = platform::Machine::open(name);
    machine->execute(Settings(machine->parameters(), settings), seed,
                     {std::move(main), at_rest, {}});
    return machine->counters();
  }
};

/// Threads that are joined at the end of the scope.
class Crew {
 public:
  platform::Thread& add(const CpuSet& cpus, std::function<void()> body) {
    if (!threads_.emplace_back().start(std::move(body), cpus)) throw std::logic_error("no thread");
    return threads_.back();
  }

 private:
  std::deque<platform::Thread> threads_;
};

/// In virtual nanoseconds, with the reading of the clock itself left out.
inline std::int64_t time_of(const std::function<void()>& action) {
  const Time before = Clock::now();
  const Time start = Clock::now();
  action();
  return (Clock::now() - start - (start - before)).count();
}

inline void compute(Duration time) {
  static constinit const Word uninterrupted;
  platform::burn(time, uninterrupted);
}

}  // namespace gmplab::test
