// The cost of the kernel's wake-ups, timers and threads.

#include <deque>

#include "probes.hpp"

namespace gmplab::calibration {
namespace {

using namespace std::chrono_literals;

/// An idle CPU sleeps lightly during the short sleep, and as deeply as in any run during the long.
constexpr Duration shortest_sleep = 30us;
constexpr Duration longest_sleep = 1ms;

struct WakeUp {
  double call;
  double delay;
  double sleepers_cpu;
};

/// One thread wakes another, which has slept for about `gap`.
WakeUp wake_after(const ProbeCpus& cpus, Duration gap, std::uint32_t rounds) {
  Word asked;
  Word answered;
  Time woke;
  double sleepers_cpu = 0;
  platform::Thread sleeper;
  start(sleeper, cpus.there, [&] {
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

/// From a wake-up until the thread runs again, if it asked to sleep only `gap` before.
double wake_at_once(const ProbeCpus& cpus, Duration gap) {
  constexpr std::uint32_t rounds = 21;
  Word sleeping;
  Word asked;
  Time began;
  std::vector<double> delays(rounds);
  platform::Thread sleeper;
  start(sleeper, cpus.there, [&] {
    for (std::uint32_t round = 0; round < rounds; ++round) {
      began = Clock::now();
      const Time own_start = began;
      sleeping.store(round + 1);
      while (asked.load() == round) platform::futex_wait(asked, round);
      delays[round] = nanoseconds(Clock::now() - own_start - gap);
      compute(shortest_sleep);  // The waker's call has to end first.
    }
  });
  for (std::uint32_t round = 0; round < rounds; ++round) {
    platform::spin_while(sleeping, round);
    for (const Time due = began + gap; Clock::now() < due;) continue;
    asked.store(round + 1);
    platform::futex_wake(asked);
  }
  sleeper.join();
  std::ranges::sort(delays);
  return delays[rounds / 2];
}

/// Finds the gap at which a wake-up begins to take as long as that of a thread that sleeps.
void falling_asleep(const ProbeCpus& cpus, Readings& costs) {
  if (cpus.there == cpus.here) return;
  Duration awake = 0us;
  Duration asleep = 4us;
  const double half_way = wake_at_once(cpus, asleep) / 2;
  while (asleep - awake > 20ns) {
    const Duration gap = (awake + asleep) / 2;
    (wake_at_once(cpus, gap) > half_way ? asleep : awake) = gap;
  }
  costs["kernel.fall_asleep"] = nanoseconds(asleep);
}

void wake_ups(const ProbeCpus& cpus, Readings& costs) {
  const WakeUp soon = wake_after(cpus, shortest_sleep, 1'000);
  const double call = costs["kernel.call"];
  costs["kernel.wake"] = soon.call - call;
  // The model pays for a switch after the wake-up, so it cannot be longer than the whole delay.
  costs["kernel.switch"] =
      std::min(soon.sleepers_cpu - costs["kernel.fall_asleep"], soon.delay) - call;
  costs["kernel.wake_latency"] = soon.delay - call - costs["kernel.switch"];

  const double late = wake_after(cpus, longest_sleep, 40).delay;
  costs["kernel.idle_exit"] = late - soon.delay;
  Duration light = shortest_sleep;
  Duration deep = longest_sleep;
  while (deep - light > 10us) {
    const Duration gap = (light + deep) / 2;
    (wake_after(cpus, gap, 20).delay > (soon.delay + late) / 2 ? deep : light) = gap;
  }
  costs["kernel.idle_after"] =
      nanoseconds(deep) + call + costs["kernel.wake_latency"] - costs["kernel.fall_asleep"];
}

void timers(Readings& costs) {
  constexpr int count = 301;
  const auto lateness = [&](const std::function<void()>& wait) {
    return typical_of(count, [&] { return time_of(wait); }) - nanoseconds(shortest_sleep);
  };
  const Duration before = platform::thread_cpu_time();
  const double exact =
      lateness([&] { platform::wait_until(Clock::now() + shortest_sleep, false); });
  costs["kernel.timer"] = nanoseconds(platform::thread_cpu_time() - before) / count -
                          costs["kernel.call"] - costs["kernel.switch"];
  costs["timer_slack"] = lateness([&] { platform::sleep(shortest_sleep); }) - exact;
  costs["kernel.timer_latency"] = exact - costs["kernel.switch"];
}

void threads(const ProbeCpus& cpus, Readings& costs) {
  constexpr int count = 101;
  Word released;
  const auto before = static_cast<double>(platform::resident_memory());
  std::deque<platform::Thread> crowd;
  costs["kernel.thread_start"] = typical_of(count, [&] {
    platform::sleep(200us);
    return time_of([&] {
      start(crowd.emplace_back(), cpus.there, [&] {
        while (released.load() == 0) platform::futex_wait(released, 0);
      });
    });
  });
  costs["kernel.thread_memory"] =
      (static_cast<double>(platform::resident_memory()) - before) / count;
  released.store(1);
  for (int index = 0; index < count; ++index) platform::futex_wake(released);
  crowd.clear();

  costs["kernel.bind"] = time_each(20, [&] { platform::bind({cpus.here}); });
  if (cpus.there == cpus.here) return;
  const double there_and_back = time_each(5, [&] {
    platform::bind({cpus.there});
    platform::bind({cpus.here});
  });
  costs["kernel.migrate"] = there_and_back / 2 - costs["kernel.bind"] - costs["kernel.switch"];
}

/// Two busy threads share a CPU, so a gap in the progress of one is a time slice of the other.
void slice(const ProbeCpus& cpus, Readings& costs) {
  Word stop;
  platform::Thread rival;
  start(rival, cpus.here, [&] { platform::burn(forever, stop); });
  std::vector<double> turns;
  for (const Time end = Clock::now() + 1s; turns.size() < 21 && Clock::now() < end;) {
    const double step = time_of([] { compute(10us); });
    if (step > nanoseconds(200us)) turns.push_back(step - nanoseconds(10us));
  }
  stop.store(1);
  if (!turns.empty()) costs["kernel.slice"] = typical(turns);
}

}  // namespace

void probe_kernel(const ProbeCpus& cpus, Readings& costs) {
  falling_asleep(cpus, costs);
  wake_ups(cpus, costs);
  timers(costs);
  threads(cpus, costs);
  slice(cpus, costs);
}

}  // namespace gmplab::calibration
