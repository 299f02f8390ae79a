// The invariants are checked while every thread sleeps or computes. So each scenario makes work
// appear as other Ms give up, and then computes: a wake-up that was lost shows at once.

#include "checker/scenarios/interleaving.hpp"

#include <system_error>

namespace gmplab::check {
namespace {

/// It has many rounds, since a missing barrier shows only if a push meets a spinner's last steps.
void trickle(Random random) {
  constexpr int count = 400;
  Tasks tasks(count);
  for (int i = 0; i < count; ++i) {
    go(tasks.next([] {}));
    // Only `work` lets the invariants be checked.
    charge(any_time(random) / 64);
    work(any_time(random));
  }
  tasks.wait();
}

void bursts(Random random) {
  for (int round = 0; round < 5; ++round) {
    const int count = 1 + random.below(12);
    Tasks tasks(count);
    for (int i = 0; i < count; ++i) go(tasks.next(computing(random)));
    work(any_time(random));
    tasks.wait();
  }
}

void rendezvous(Random random) {
  for (int round = 0; round < 5; ++round) {
    const auto all = static_cast<std::uint32_t>(procs());
    Atomic<std::uint32_t> started;
    Tasks tasks(procs());
    for (int i = 0; i < procs(); ++i) {
      go(tasks.next([&] {
        const detail::RuntimeCall keeps_its_p;  // Forced stops would hide a lost wake-up.
        for (std::uint32_t seen = started.fetch_add(1) + 1; seen < all; seen = started.load()) {
          platform::spin_while(started, seen);
        }
      }));
    }
    tasks.wait();
    work(any_time(random));
  }
}

void foreign(Random random) {
  constexpr int count = 20;
  Tasks tasks(count);
  const auto feed = [&](const OutsideThread& /*self*/) {
    for (int i = 0; i < count; ++i) {
      submit({.p = random.below(procs() + 1) - 1}, tasks.next(computing(random)));
      platform::sleep(any_time(random));
    }
  };
  std::optional<OutsideThread> feeder;
  while (!feeder) {
    try {
      feeder.emplace(feed);
    } catch (const std::system_error&) {
      yield();  // An injected fault.
    }
  }
  tasks.wait();
  blocking([&] { feeder->join(); });
}

void placed(Random random) {
  constexpr int count = 20;
  Tasks tasks(count);
  for (int i = 0; i < count; ++i) {
    const GoOptions where = i % 2 == 0 ? GoOptions{.p = random.below(procs())}
                                       : GoOptions{.node = random.below(nodes())};
    go(where, tasks.next([time = any_time(random)] {
      yield();
      work(time);
    }));
    work(any_time(random));
  }
  tasks.wait();
}

void calls(Random random) {
  constexpr int count = 8;
  Tasks tasks(2 * count);
  for (int i = 0; i < count; ++i) {
    go(tasks.next([&, time = any_time(random) * 8] {
      go(tasks.next(computing(random)));
      blocking([time] { block_thread(time); });
      work(time / 8);
    }));
  }
  tasks.wait();
}

void channels(Random random) {
  constexpr int count = 12;
  const Chan<int> first(random.below(3));
  const Chan<int> second(random.below(3));
  int sum = 0;
  Tasks tasks(4);
  for (int relay = 0; relay < 2; ++relay) {
    go(tasks.next([&] {
      while (const std::optional<int> value = first.recv()) second.send(*value);
    }));
  }
  go(tasks.next([&] {
    for (int i = 1; i <= count; ++i, work(any_time(random))) first.send(i);
    first.close();
  }));
  go(tasks.next([&] {
    for (int i = 0; i < count; ++i) sum += second.recv().value_or(0);
  }));
  tasks.wait();
  require(sum == count * (count + 1) / 2, "a value was lost or repeated");
}

void mutex(Random random) {
  Mutex mutex;
  int inside = 0;
  Tasks tasks(4);
  for (int i = 0; i < 4; ++i) {
    go(tasks.next([&] {
      for (int round = 0; round < 6; ++round) {
        const std::lock_guard held(mutex);
        require(++inside == 1, "two Gs hold one Mutex");
        random.below(4) == 0 ? yield() : work(any_time(random) * 4);
        --inside;
      }
    }));
  }
  tasks.wait();
}

void timers(Random random) {
  constexpr int count = 8;
  Tasks tasks(2 * count);
  for (int i = 0; i < count; ++i) {
    go(tasks.next([&] {
      const auto either = tasks.next([] {});
      Timer timer(any_time(random) * 8, either);
      const Time deadline = Clock::now() + any_time(random) * 8;
      sleep_until(deadline);
      require(Clock::now() >= deadline, "a sleep ended early");
      if (timer.stop()) either();
      work(any_time(random));
    }));
  }
  tasks.wait();
}

bool is_on_a_p_in_use() {
  const detail::RuntimeCall keeps_its_p;  // Or the world could stop between the two readings.
  return current_p() < procs();
}

/// Stops the world from two Gs at once, amid calls, sleeps, yields and Gs sent to a P.
void resizing(Random random) {
  constexpr int count = 6;
  Tasks tasks(2 + count);
  for (int i = 0; i < count; ++i) {
    go({.p = random.below(procs())}, tasks.next([&] {
      sleep_for(any_time(random));
      work(any_time(random));
      blocking([time = any_time(random)] { block_thread(time); });
      yield();
    }));
  }
  for (int i = 0; i < 2; ++i) {
    go(tasks.next([&] {
      for (int round = 0; round < 3; ++round) {
        set_procs(1 + random.below(most_procs()));
        require(is_on_a_p_in_use(), "a G runs on a retired P");
        work(any_time(random));
      }
    }));
  }
  tasks.wait();
}

const RegisterInterleavings of_scheduler({{"trickle", trickle},
                                          {"bursts", bursts},
                                          {"foreign", foreign},
                                          {"rendezvous", rendezvous, true},
                                          {"placed", placed},
                                          {"calls", calls},
                                          {"channels", channels},
                                          {"mutex", mutex},
                                          {"timers", timers},
                                          {"resizing", resizing}});

}  // namespace
}  // namespace gmplab::check
