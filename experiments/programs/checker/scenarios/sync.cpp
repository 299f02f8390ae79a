// Races between the wakers of one wait, and between a wait and its deadline.

#include <algorithm>
#include <gmplab/gmplab.hpp>
#include <vector>

#include "checker/scenarios/interleaving.hpp"

namespace gmplab::check {
namespace {

void selects(Random random) {
  constexpr int count = 12;
  const Chan<int> first(random.below(2));
  const Chan<int> second;
  const Chan<int> stop;
  std::vector<int> seen(count);
  const auto note = [&](std::optional<int> value) { ++seen.at(*value); };
  WaitGroup receivers;
  for (int i = 0; i < 2; ++i) {
    receivers.go([&] {
      while (select(on_recv(stop), on_recv(second, note), on_recv(first, note),
                    on_recv(second, note), on_timeout(any_time(random) * 16)) != 0) {
        work(any_time(random));
      }
    });
  }
  WaitGroup senders;
  for (int sender = 0; sender < 2; ++sender) {
    senders.go([&, sender] {
      for (int i = sender; i < count; i += 2) {
        if (select(on_send(first, i), on_send(second, i), on_timeout(any_time(random))) == 2) {
          second.send(i);
        }
      }
    });
  }
  senders.wait();
  stop.close();
  receivers.wait();
  if (const std::optional<int> left = first.try_recv()) note(left);
  require(std::ranges::count(seen, 1) == count, "a select lost or repeated a value");
}

void resets(Random random) {
  const ChanTimer timer(never);
  const Chan<int> stop;
  int delivered = 0;
  WaitGroup receivers;
  for (int i = 0; i < 2; ++i) {
    receivers.go([&] {
      const auto note = [&](Time time) {
        require(Clock::now() >= time, "a timer went off early");
        ++delivered;
      };
      while (select(on_recv(stop), on_recv(timer, note)) != 0) continue;
    });
  }
  constexpr int count = 8;
  int cancelled = 0;
  for (int i = 0; i < count; ++i) {
    cancelled += timer.reset(any_time(random)) ? 1 : 0;
    sleep_for(any_time(random));
  }
  cancelled += timer.stop() ? 1 : 0;
  stop.close();
  receivers.wait();
  require(delivered + cancelled == count, "a time was not either delivered or cancelled");
}

void readers_and_writers(Random random) {
  RWMutex mutex;
  Semaphore seats(2);
  int readers = 0;
  int writers = 0;
  const auto stay = [&](int& mine) {
    ++mine;
    require(writers == 0 ? readers <= 2 : writers + readers == 1, "too many Gs are inside");
    random.below(4) == 0 ? yield() : work(any_time(random));
    --mine;
  };
  WaitGroup all;
  for (int i = 0; i < 4; ++i) {
    all.go([&] {
      for (int round = 0; round < 5; ++round) {
        if (random.below(3) == 0) {
          const std::lock_guard held(mutex);
          stay(writers);
        } else {
          const std::shared_lock held(mutex);
          seats.acquire();
          stay(readers);
          seats.release();
        }
      }
    });
  }
  all.wait();
}

/// The mutex is held long enough to starve a waiter, so the unlock inside `wait` may switch Gs.
void turns(Random random) {
  constexpr int players = 4;
  Mutex mutex;
  Cond moved;
  Once once;
  int turn = -1;
  std::vector<JoinHandle<int>> handles(players);
  for (int self = 0; self < players; ++self) {
    handles[self] = go_joinable([&, self] {
      once.call([&] { work(any_time(random)), ++turn; });
      for (int round = 0; round < 3; ++round) {
        std::unique_lock held(mutex);
        moved.wait(held, [&] {
          work(any_time(random) * 16);
          return turn % players == self;
        });
        ++turn;
        if (random.below(2) == 0) held.unlock();
        moved.broadcast();
      }
      return self;
    });
  }
  for (int self = 0; self < players; ++self) require(handles[self].join() == self, "a wrong join");
  require(turn == 3 * players, "a turn was lost or repeated");
}

const RegisterInterleavings of_sync({{"selects", selects},
                                     {"resets", resets},
                                     {"readers-and-writers", readers_and_writers},
                                     {"turns", turns}});

}  // namespace
}  // namespace gmplab::check
