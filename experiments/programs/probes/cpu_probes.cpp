// The cost of single instructions, and of passing a cache line to another CPU.

#include "probes.hpp"

namespace gmplab::calibration {
namespace {

using namespace std::chrono_literals;

/// An atomic update as programs make it: inside a call, and after a plain store that it has to wait
/// for. A loop of bare updates would be faster than any real one.
[[gnu::noinline]] void store_and_update(volatile int& plain, Word& word) {
  plain = 1;
  word.fetch_add(1);
}

constexpr Duration arithmetic_time = 2us;

/// Runs independent integer additions, as many as take `arithmetic_time` on the core that `charge`
/// assumes: 12 in a nanosecond, which is four in a cycle at 3 GHz.
void do_arithmetic() {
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
  Word word;
  costs["cpu.hit"] = time_each(100'000, [&] { word.load(); });
  volatile int plain = 0;
  costs["cpu.update"] = time_each(100'000, [&] { store_and_update(plain, word); });
  costs["cpu.fence"] = time_each(100'000, [] { platform::fence(); });
  costs["cpu.pause"] = time_each(1'000, [] { platform::pause(10); }) / 10;
  costs["cpu.clock"] = time_each(100'000, [] { Clock::now(); });
  costs["kernel.call"] = time_each(1'000, [&] { platform::futex_wake(word); });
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

}  // namespace

void probe_cpu(const ProbeCpus& cpus, Readings& costs) {
  instructions(costs);
  interrupts(costs);
  arithmetic(costs);
  latencies(cpus, costs);
}

}  // namespace gmplab::calibration
