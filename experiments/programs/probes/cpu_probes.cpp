// The cost of single instructions, and of passing a cache line to another CPU.

#include "probes.hpp"

namespace gmplab::calibration {
namespace {

using namespace std::chrono_literals;

constexpr Duration arithmetic_time = 2us;

/// Runs independent integer additions, as many as take `arithmetic_time` on the core that `charge`
/// assumes: 12 in a nanosecond, which is four in a cycle at 3 GHz.
void do_arithmetic() {
  const platform::Unmetered declared;
  constexpr int chains = 8;
  constexpr int rounds = 12 * arithmetic_time.count() / chains;
  std::array<std::uint64_t, chains> sums{};
  std::uint64_t step = 1;
#pragma GCC unroll 8
  for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 8
    for (std::uint64_t& sum : sums) {
      sum += step;
      asm volatile("" : "+r"(sum), "+r"(step));  // Or the compiler would fold the additions.
    }
  }
  platform::charge(arithmetic_time);
}

void instructions(Readings& costs) {
  const platform::Unmetered loops_are_free;  // A real CPU runs them beside what they repeat.
  Word word;
  costs["cpu.hit"] = time_each(100'000, [&] { word.load(); });
  costs["cpu.update"] = time_each(100'000, [&] { word.fetch_add(1); });
  costs["cpu.fence"] = time_each(100'000, [] { platform::fence(); });
  costs["cpu.pause"] = time_each(1'000, [] { platform::pause(10); }) / 10;
  costs["cpu.clock"] = time_each(100'000, [] { Clock::now(); });
  costs["kernel.call"] = time_each(1'000, [&] { platform::futex_wake(word); });
  costs["kernel.stale_wait"] =
      time_each(1'000, [&] { platform::futex_wait(word, 0); }) - costs["kernel.call"];
}

/// `burn` leaves out the time that interrupts take, so they show as extra elapsed time.
void interrupts(Readings& costs) {
  constexpr Duration length = 5ms;
  costs["kernel.interrupts"] = time_each(1, [&] { compute(length); }) / nanoseconds(length) - 1;
}

void arithmetic(Readings& costs) {
  costs["cpu.slowdown"] = time_each(500, do_arithmetic) / nanoseconds(arithmetic_time) /
                          (1 + costs["kernel.interrupts"]);
}

/// Two threads take turns to change one word.
double pass_line(Word& word, int cpu) {
  constexpr std::uint32_t over = 2;
  const auto change = [&](std::uint32_t from, std::uint32_t to) {
    std::uint32_t seen = from;
    while (!word.compare_exchange_strong(seen, to) && seen != over) seen = from;
    return seen != over;
  };
  platform::Thread other;
  start(other, cpu, [&] {
    while (change(1, 0)) {
    }
  });
  const double round_trip = time_each(200, [&] { change(0, 1); });
  word.store(over);
  return round_trip / 2;
}

void latencies(const ProbeCpus& cpus, Readings& costs) {
  for (const auto& [distance, cpu] : cpus.at_distance) {
    // A line's address chooses the slice of the cache that serves it, so several are tried.
    std::vector<double> times;
    for (Word& word : std::vector<Word>(15)) times.push_back(pass_line(word, cpu));
    costs[latency_name(distance)] = typical(times);
  }
}

/// The time of one operation of two threads together.
template <class Operation>
double contended(int other_cpu, Operation operation) {
  Word word;
  Word stop;
  const auto repeat = [&] {
    operation(word);
    return stop.load(std::memory_order_relaxed) == 0;
  };
  platform::Thread other;
  start(other, other_cpu, [&] {
    while (repeat()) continue;
  });
  while (word.load() == 0) platform::yield_thread();
  const double time = typical_of(5, [&] {
    const std::uint32_t before = word.load();
    const double all = time_of([&] {
      for (int i = 0; i < 5'000; ++i) repeat();
    });
    return all / (word.load() - before);
  });
  stop.store(1);
  return time;
}

}  // namespace

void probe_contention(const ProbeCpus& cpus, Readings& times) {
  if (cpus.there == cpus.here) return;
  times["add"] = contended(cpus.there, [](Word& word) { word.fetch_add(1); });
  times["compare-and-swap"] = contended(cpus.there, [](Word& word) {
    std::uint32_t seen = word.load();
    // The tries are bounded, since at some costs a simulated thread never wins.
    for (int tries = 0; tries < 100 && !word.compare_exchange_strong(seen, seen + 1);) ++tries;
  });
}

void probe_cpu(const ProbeCpus& cpus, Readings& costs) {
  instructions(costs);
  interrupts(costs);
  arithmetic(costs);
  latencies(cpus, costs);
}

}  // namespace gmplab::calibration
