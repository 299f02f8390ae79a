#include <array>
#include <deque>
#include <gmplab/atomic.hpp>
#include <gmplab/platform/machine.hpp>
#include <gmplab/platform/memory.hpp>
#include <gmplab/platform/thread.hpp>
#include <stdexcept>
#include <utility>

#include "probes.hpp"

namespace gmplab::calibration {
namespace {

using namespace std::chrono_literals;
using platform::Access;
using platform::cache_line;

/// A CPU sleeps lightly for the first, and as deeply as it will in a run for the second.
constexpr Duration shortest_sleep = 30us;
constexpr Duration longest_sleep = 1ms;

constexpr std::size_t page = 4096;

struct alignas(2 * cache_line) Word : Atomic<std::uint32_t> {};  // Some CPUs fetch lines in pairs.

void start(platform::Thread& thread, int cpu, std::function<void()> body) {
  if (!thread.start(std::move(body), {cpu})) throw std::runtime_error("cannot start a thread");
}

void compute(Duration time) { platform::burn(time, Word()); }

/// An update as programs make it: in a call, and after a plain store that it has to wait for. A
/// loop of bare updates is faster than any of those.
[[gnu::noinline]] void store_and_update(volatile int& plain, Word& word) {
  plain = 1;
  word.fetch_add(1);
}

constexpr Duration arithmetic_time = 2us;

/// Integer instructions that do not wait for each other. `charge` speaks of a core that does 12 of
/// them in a nanosecond: four in a cycle, at 3 GHz.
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

std::string latency_name(Distance distance) {
  constexpr std::array names{"latency.core", "latency.cache", "latency.node", "latency.remote"};
  return names.at(static_cast<std::size_t>(distance));
}

/// The calling thread stays on the machine's first CPU, and a second thread works with it.
class Probes {
 public:
  explicit Probes(const Topology& topology) : topology_(topology), here_(topology.cpus()[0].id) {
    for (const Cpu& cpu : topology.cpus()) {
      if (cpu.id != here_) at_distance_.try_emplace(topology.distance(here_, cpu.id), cpu.id);
    }
    const auto other_core = at_distance_.upper_bound(Distance::core);
    there_ = other_core != at_distance_.end() ? other_core->second : topology.cpus().back().id;
  }

  Readings run() {
    platform::bind({here_});
    instructions();
    interrupts();
    arithmetic();
    latencies();
    shared_cache();
    memory();
    shared_faults();
    wake_ups();
    timers();
    threads();
    slice();
    return costs_;
  }

 private:
  void instructions() {
    Word word;
    costs_["cpu.hit"] = time_each(100'000, [&] { word.load(); });
    volatile int plain = 0;
    costs_["cpu.update"] = time_each(100'000, [&] { store_and_update(plain, word); });
    costs_["cpu.fence"] = time_each(100'000, [] { platform::fence(); });
    costs_["cpu.pause"] = time_each(1'000, [] { platform::pause(10); }) / 10;
    costs_["cpu.clock"] = time_each(100'000, [] { Clock::now(); });
    costs_["kernel.call"] = time_each(1'000, [&] { platform::futex_wake(word); });
  }

  /// `burn` does not count the time for which the CPU was taken from it.
  void interrupts() {
    constexpr Duration length = 5ms;
    costs_["kernel.interrupts"] = time_each(1, [&] { compute(length); }) / nanoseconds(length) - 1;
  }

  void arithmetic() {
    costs_["cpu.slowdown"] = time_each(500, do_arithmetic) / nanoseconds(arithmetic_time) /
                             (1 + costs_["kernel.interrupts"]);
  }

  void latencies() {
    for (const auto& [distance, cpu] : at_distance_) {
      // A line's address chooses the slice of the cache that serves it, so several are tried.
      std::vector<double> times;
      for (Word& word : std::vector<Word>(15)) times.push_back(pass_line(word, cpu));
      costs_[latency_name(distance)] = typical(times);
    }
  }

  /// Two threads take turns to change one word.
  static double pass_line(Word& word, int cpu) {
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

  /// Streams over more than a core's own caches hold, and less than a last-level cache does.
  void shared_cache() {
    const auto neighbour = costs_.find(latency_name(Distance::cache));
    if (neighbour == costs_.end()) return;
    constexpr std::size_t size = std::size_t{6} << 20U;
    std::byte* const data = platform::map_region(size, 0);
    const auto stream = [&] { platform::touch(data, size, Access::write); };
    stream();
    const double per_line = time_each(1, stream) * cache_line / size - costs_["cpu.hit"];
    costs_["memory.cache_overlap"] =
        (neighbour->second - costs_["cpu.update"]) / std::max(per_line, 0.1);
    platform::unmap_region(data, size);
  }

  void memory() {
    constexpr std::size_t size = std::size_t{256} << 20U;  // More than a last-level cache holds.
    constexpr std::size_t chunk = size / 32;
    for (int node = 0; node < std::min(topology_.nodes(), 2); ++node) {
      std::byte* const data = platform::map_region(size, node);
      std::size_t offset = 0;
      const double fresh = typical_of(size / page, [&] {
        std::byte* const first = data + std::exchange(offset, offset + page);
        return time_of([&] { platform::touch(first, 1, Access::write); });
      });

      // Each address depends on the byte before, which is zero, so no two misses overlap.
      std::size_t line = 0;
      const double miss =
          time_each(2'000,
                    [&] {
                      const auto loaded = std::to_integer<std::size_t>(data[line * cache_line]);
                      line = (line * 1'664'525 + 1'013'904'223 + loaded) % (size / 2 / cache_line);
                      platform::touch(data + line * cache_line, 1, Access::read);
                    }) -
          costs_["cpu.hit"];
      costs_[node == 0 ? "memory.local" : "memory.remote"] = miss;

      if (node == 0) {
        offset = 0;
        const double stream = time_each(1, [&] {
          platform::touch(data + std::exchange(offset, offset + chunk), chunk, Access::write);
        });
        const double per_line = stream * cache_line / chunk - costs_["cpu.hit"];
        costs_["memory.overlap"] = miss / std::max(per_line, 1.0);
        costs_["runtime.fresh_page"] = fresh - costs_["cpu.clock"];
      }
      platform::unmap_region(data, size);
    }
  }

  /// What a page fault costs more while another thread has them too, in transfers of a line.
  void shared_faults() {
    if (there_ == here_) return;
    const double more = typical_of(5, [&] { return fault_time(true); }) -
                        typical_of(5, [&] { return fault_time(false); });
    const double latency = costs_[latency_name(topology_.distance(here_, there_))];
    costs_["kernel.fault_lines"] = more / std::max(latency - costs_["cpu.update"], 1.0);
  }

  /// The time of one first touch, as threads take the pages of a region in order.
  double fault_time(bool in_company) const {
    constexpr std::uint32_t pages = 4'096;
    std::byte* const data = platform::map_region(pages * page, 0);
    Word taken;
    const auto take_pages = [&] {
      std::vector<double> times;
      times.reserve(pages);
      for (std::uint32_t index = 0; (index = taken.fetch_add(1)) < pages;) {
        times.push_back(time_of([&] { platform::touch(data + index * page, 1, Access::write); }));
      }
      return times;
    };
    std::vector<double> others;
    platform::Thread other;
    if (in_company) start(other, there_, [&] { others = take_pages(); });
    std::vector<double> times = take_pages();
    other.join();
    platform::unmap_region(data, pages * page);
    times.insert(times.end(), others.begin(), others.end());
    return typical(std::move(times));
  }

  struct WakeUp {
    double call;
    double delay;
    double sleepers_cpu;
  };

  /// One thread wakes another, which has slept for about `gap`.
  WakeUp wake_after(Duration gap, std::uint32_t rounds) const {
    Word asked;
    Word answered;
    Time woke;
    double sleepers_cpu = 0;
    platform::Thread sleeper;
    start(sleeper, there_, [&] {
      const Duration before = platform::thread_cpu_time();
      for (std::uint32_t round = 0; round < rounds; ++round) {
        while (asked.load() == round) platform::futex_wait(asked, round);
        woke = Clock::now();
        answered.store(round + 1);
      }
      sleepers_cpu = nanoseconds(platform::thread_cpu_time() - before) / rounds;
    });

    std::vector<double> calls;
    std::vector<double> delays;
    for (std::uint32_t round = 0; round < rounds; ++round) {
      compute(gap);
      asked.store(round + 1);
      const Time begin = Clock::now();
      platform::futex_wake(asked);
      calls.push_back(nanoseconds(Clock::now() - begin));
      while (answered.load() == round) platform::yield_thread();
      delays.push_back(nanoseconds(woke - begin));
    }
    sleeper.join();
    return {typical(calls), typical(delays), sleepers_cpu};
  }

  void wake_ups() {
    const WakeUp soon = wake_after(shortest_sleep, 1'000);
    const double call = costs_["kernel.call"];
    costs_["kernel.wake"] = soon.call - call;
    // The model pays for a switch after the wake-up, so it cannot be longer than the whole delay.
    costs_["kernel.switch"] = std::min(soon.sleepers_cpu, soon.delay) - call;
    costs_["kernel.wake_latency"] = soon.delay - call - costs_["kernel.switch"];

    const double late = wake_after(longest_sleep, 40).delay;
    costs_["kernel.idle_exit"] = late - soon.delay;
    Duration light = shortest_sleep;
    Duration deep = longest_sleep;
    while (deep - light > 10us) {
      const Duration gap = (light + deep) / 2;
      (wake_after(gap, 20).delay > (soon.delay + late) / 2 ? deep : light) = gap;
    }
    costs_["kernel.idle_after"] = nanoseconds(deep) + call + costs_["kernel.wake_latency"];
  }

  void timers() {
    constexpr int count = 301;
    const auto lateness = [&](const std::function<void()>& wait) {
      return typical_of(count, [&] { return time_of(wait); }) - nanoseconds(shortest_sleep);
    };
    const Duration before = platform::thread_cpu_time();
    const double exact =
        lateness([&] { platform::wait_until(Clock::now() + shortest_sleep, false); });
    costs_["kernel.timer"] = nanoseconds(platform::thread_cpu_time() - before) / count -
                             costs_["kernel.call"] - costs_["kernel.switch"];
    costs_["timer_slack"] = lateness([&] { platform::sleep(shortest_sleep); }) - exact;
    costs_["kernel.timer_latency"] = exact - costs_["kernel.switch"];
  }

  void threads() {
    constexpr int count = 101;
    Word released;
    const auto before = static_cast<double>(platform::resident_memory());
    std::deque<platform::Thread> crowd;
    costs_["kernel.thread_start"] = typical_of(count, [&] {
      platform::sleep(200us);
      return time_of([&] {
        start(crowd.emplace_back(), there_, [&] {
          while (released.load() == 0) platform::futex_wait(released, 0);
        });
      });
    });
    costs_["kernel.thread_memory"] =
        (static_cast<double>(platform::resident_memory()) - before) / count;
    released.store(1);
    for (int index = 0; index < count; ++index) platform::futex_wake(released);
    crowd.clear();

    costs_["kernel.bind"] = time_each(20, [&] { platform::bind({here_}); });
    if (there_ == here_) return;
    const double there_and_back = time_each(5, [&] {
      platform::bind({there_});
      platform::bind({here_});
    });
    costs_["kernel.migrate"] = there_and_back / 2 - costs_["kernel.bind"] - costs_["kernel.switch"];
  }

  /// Two busy threads share a CPU; a gap in one's progress is a turn of the other.
  void slice() {
    Word stop;
    platform::Thread rival;
    start(rival, here_, [&] { platform::burn(forever, stop); });
    std::vector<double> turns;
    for (const Time end = Clock::now() + 1s; turns.size() < 21 && Clock::now() < end;) {
      const double step = time_of([] { compute(10us); });
      if (step > nanoseconds(200us)) turns.push_back(step - nanoseconds(10us));
    }
    stop.store(1);
    if (!turns.empty()) costs_["kernel.slice"] = typical(turns);
  }

  const Topology& topology_;
  int here_;
  int there_;
  std::map<Distance, int> at_distance_;
  Readings costs_;
};

}  // namespace

Readings probe_machine(const std::string& machine, const Overrides& settings) {
  const auto opened = platform::Machine::open(machine);
  Readings costs;
  const auto main = [&] { costs = Probes(opened->topology()).run(); };
  opened->execute(Settings(opened->parameters(), settings), 1, {main, {}, {}});
  return costs;
}

}  // namespace gmplab::calibration
