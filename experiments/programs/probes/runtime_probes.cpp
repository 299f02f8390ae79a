// Each reading here is the sum of the costs of some code, its switches and its atomics. `gmplab
// calibrate` learns how many of each by running the same probes on the simulated machine.

#include <array>
#include <gmplab/gmplab.hpp>
#include <gmplab/random.hpp>
#include <utility>

#include "probes.hpp"

namespace gmplab::calibration {
namespace {

/// Few enough to fit a P's ring and its cache of warm stacks.
constexpr int batch = 32;
constexpr int batches = 501;

/// Times two steps apart: spawning Gs, and running them to their end.
void warm_operations(Readings& times) {
  std::vector<double> spawns;
  std::vector<double> runs;
  for (int round = 0; round < batches; ++round) {
    int ran = 0;
    spawns.push_back(time_of([&] {
      for (int index = 0; index < batch; ++index) go([&ran] { ++ran; });
    }));
    runs.push_back(time_of([&] {
      while (ran < batch) yield();
    }));
  }
  times["spawn"] = typical(spawns) / batch;
  times["run"] = typical(runs) / batch;
}

/// Starts one G and waits for its end. The other probes repeat one kind of switch, which the CPU
/// learns to predict. Here the kinds alternate, as they do in programs.
void spawn_and_join() {
  WaitGroup child(1);
  go([&child] { child.done(); });
  child.wait();
}

/// Parks `count` Gs, and times two steps apart: getting them there, and readying them.
std::pair<double, double> park_and_release(int count) {
  WaitGroup gate(1);
  int parked = 0;
  int ended = 0;
  const double park = time_of([&] {
    while (parked < count) {
      const int goal = parked + batch;
      for (int index = 0; index < batch; ++index) {
        go([&] {
          ++parked;
          gate.wait();
          ++ended;
        });
      }
      while (parked < goal) yield();
    }
  });
  const double ready = time_of([&] { gate.done(); });
  while (ended < count) yield();
  return {park / count, ready / count};
}

/// The time of one turn, when the caller and `others` more Gs only yield. They run in random order,
/// since a CPU would prefetch the stacks if they came in the order of their addresses.
double turn_among(int others) {
  bool over = false;
  std::int64_t turns = 0;
  const auto take_turn = [&] {
    ++turns;
    yield();
  };
  WaitGroup starting(others);
  WaitGroup playing(others);
  std::vector<WaitGroup*> gates;
  Random random(1);
  for (int index = 0; index < others; ++index) {
    go([&] {
      WaitGroup gate(1);
      gates.push_back(&gate);
      std::swap(gates.back(), gates[random.below(std::ssize(gates))]);
      starting.done();
      gate.wait();
      while (!over) take_turn();
      playing.done();
    });
  }
  starting.wait();
  for (WaitGroup* gate : gates) gate->done();
  while (turns < 2 * std::int64_t{others}) take_turn();

  const double time = typical_of(3, [&] {
    const std::int64_t before = turns;
    const double all = time_of([&] {
      while (turns < before + 15'000) take_turn();
    });
    return all / static_cast<double>(turns - before);
  });
  over = true;
  playing.wait();
  return time;
}

/// Parks two calls deep, in code that is separate for each `Place`. A CPU predicts that a resumed G
/// returns through the frames of the G that parked last, which is wrong if their places differ.
template <int Place, int Depth = 2>
[[gnu::noinline]] void park_at(detail::Lock& held) {
  if constexpr (Depth > 1) {
    park_at<Place, Depth - 1>(held);
  } else {
    detail::park(held, detail::WaitReason::semaphore);
  }
  asm volatile("" : : "r"(Place));  // Neither a tail call, nor the same code as another place's.
}

/// The time of one turn, when Gs in a ring each wake the next and park, with no channel between.
double baton_round_a_ring() {
  constexpr int laps = 200;
  std::array<core::G*, batch> parked{};
  alignas(platform::cache_line) detail::Lock lock;
  WaitGroup running(batch);
  const auto take_turns = [&](int place) {
    parked.at(place) = detail::Waiter().g;
    for (int lap = 0; lap < laps; ++lap) {
      lock.lock();
      place % 2 == 0 ? park_at<0>(lock) : park_at<1>(lock);
      if (place + 1 < batch || lap + 1 < laps) detail::ready(*parked.at((place + 1) % batch));
    }
    running.done();
  };
  for (int place = 0; place < batch; ++place) go([&, place] { take_turns(place); });
  while (backlog(0) > 1) yield();
  const double time = time_of([&] {
    detail::ready(*parked.front());
    running.wait();
  });
  return time / (laps * batch);
}

/// Neither of these involves the scheduler: nothing waits.
void channel_operations(Readings& times) {
  const Chan<int> buffered(batch);
  times["channel"] = typical_of(batches, [&] {
    return time_of([&] {
             for (int index = 0; index < batch; ++index) buffered.send(index);
             for (int index = 0; index < batch; ++index) buffered.recv();
           }) /
           (2 * batch);
  });
  std::vector<Chan<int>> made;
  made.reserve(batch);
  times["allocate"] = typical_of(batches, [&] {
    return time_of([&] {
             for (int index = 0; index < batch; ++index) made.emplace_back(1);
             made.clear();
           }) /
           batch;
  });
}

/// Sysmon looks often at the start of a run, which would disturb the first readings.
void let_sysmon_settle() { work(std::chrono::milliseconds(20)); }

}  // namespace

void probe_runtime(const std::string& machine, const Overrides& settings, Readings& times) {
  run({.procs = 1, .settings = settings, .machine = machine}, [&] {
    let_sysmon_settle();
    warm_operations(times);
    times["ready"] = typical_of(batches, [] { return park_and_release(batch).second; });
    times["join"] = time_each(500, spawn_and_join);
    times["turn"] = turn_among(batch);
    times["baton"] = typical_of(5, baton_round_a_ring);
    channel_operations(times);
    times["fresh_stack"] = park_and_release(512 * batch).first;
    times["cool turn"] = turn_among(2'048);
    times["cold turn"] = turn_among(512 * batch);
  });
}

}  // namespace gmplab::calibration
