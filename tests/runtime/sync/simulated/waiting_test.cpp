// Who is woken, and when. On a simulated machine a sleep is sure to let the other Gs park.

#include <gmock/gmock.h>

#include <algorithm>
#include <functional>

#include "runtime/every_preset.hpp"
#include "runtime/holding.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

class Waiting : public EveryPreset {
 protected:
  static Stats run(const std::function<void()>& root, Overrides settings = {}) {
    settings["timers.resolution"] = "0ns";
    return EveryPreset::run(root, settings);
  }
};
GMPLAB_TEST_EVERY_PRESET(Waiting);

void settle() { sleep_for(1ms); }

/// Starts a G, and lets it run until it parks.
template <class Function>
void start(Function function) {
  go(std::move(function));
  settle();
}

void expect_now(Time time) {
  EXPECT_GE(Clock::now(), time);
  EXPECT_LT(Clock::now(), time + 500us);
}

TEST_P(Waiting, ASelectThatLeavesALineDoesNotDamageIt) {
  for (int place = 0; place <= 2; ++place) {
    std::vector<int> served;
    run([&] {
      const Chan<int> line;
      const Chan<int> other;
      const auto queue_up = [&](int who) {
        start([&, who] { line.recv(), served.push_back(who); });
      };
      for (int who = 0; who < place; ++who) queue_up(who);
      start([&] { EXPECT_EQ(select(on_recv(line), on_recv(other), on_recv(line)), 1); });
      for (int who = place; who < 2; ++who) queue_up(who);
      other.send(0);
      settle();
      queue_up(2);
      while (line.try_send(0)) settle();
    });
    EXPECT_THAT(served, ElementsAre(0, 1, 2));
  }
}

TEST_P(Waiting, AChannelNamedTwiceGivesOneValueToEitherCase) {
  run([] {
    const Chan<int> channel;
    std::array<int, 2> wins = {};
    for (int round = 0; round < 100; ++round) {
      start([&] { ++wins.at(select(on_recv(channel), on_recv(channel))); });
      EXPECT_TRUE(channel.try_send(1));
      EXPECT_FALSE(channel.try_send(2));
    }
    settle();
    EXPECT_GT(std::min(wins[0], wins[1]), 30);
  });
}

TEST_P(Waiting, TheEarliestTimeEndsASelect) {
  run([] {
    const Time start = Clock::now();
    const ChanTimer timer(start + 5ms);
    const auto wait = [&] {
      return select(on_timeout(1h), on_recv(timer), on_deadline(start + 9ms), on_recv(Chan<int>()));
    };
    EXPECT_EQ(wait(), 1);
    expect_now(start + 5ms);
    EXPECT_EQ(wait(), 2);
    expect_now(start + 9ms);
  });
}

TEST_P(Waiting, AStoppedOrResetTimerDeliversNoOldTime) {
  run([] {
    const ChanTimer timer(1ms);
    EXPECT_EQ(timer.try_recv(), std::nullopt);
    sleep_for(2ms);
    EXPECT_TRUE(timer.stop());
    EXPECT_FALSE(timer.stop());
    EXPECT_EQ(timer.try_recv(), std::nullopt);

    // A G that waits follows each reset, to an earlier time or a later one.
    auto receiver = go_joinable([timer] { return timer.recv(); });
    settle();
    EXPECT_FALSE(timer.reset(1h));
    settle();
    EXPECT_TRUE(timer.reset(2ms));
    settle();
    const Time last = Clock::now() + 5ms;
    EXPECT_TRUE(timer.reset(last));
    EXPECT_EQ(receiver.join(), last);
    expect_now(last);
    EXPECT_FALSE(timer.stop());
  });
}

TEST_P(Waiting, ATickerSkipsMissedPeriodsAndKeepsItsBeat) {
  run([] {
    const Ticker ticker(10ms);
    const Time first = ticker.recv();
    expect_now(first);
    sleep_for(35ms);
    EXPECT_EQ(ticker.try_recv(), first + 10ms);
    EXPECT_EQ(ticker.try_recv(), std::nullopt);
    EXPECT_EQ(ticker.recv(), first + 40ms);
    expect_now(first + 40ms);

    sleep_for(15ms);
    ticker.stop();
    EXPECT_EQ(select(on_recv(ticker), on_timeout(50ms)), 1);
    const Time restart = Clock::now();
    ticker.reset(3ms);
    for (int i = 1; i <= 3; ++i) {
      ticker.recv();
      expect_now(restart + i * 3ms);
    }
  });
}

TEST_P(Waiting, ATickerThatNobodyWaitsForArmsNoTimer) {
  const Stats stats = run([] {
    const Ticker ticker(1us);
    sleep_for(5ms);
  });
  EXPECT_EQ(stats.counters.at("timers_armed"), 1);
}

TEST_P(Waiting, ASignalWakesTheOldestWaiterAndNoOther) {
  run([] {
    Mutex mutex;
    Cond cond;
    std::vector<int> woken;
    cond.signal();  // It is not kept for later.
    for (int who = 0; who < 5; ++who) {
      start([&, who] {
        const std::lock_guard held(mutex);
        cond.wait(mutex);
        woken.push_back(who);
      });
    }
    for (std::vector<int> expected; expected.size() < 5;) {
      expected.push_back(static_cast<int>(expected.size()));
      cond.signal();
      settle();
      EXPECT_EQ(woken, expected);
    }
  });
}

TEST_P(Waiting, ReadersAndWritersTakeTurns) {
  std::string order;
  run([&] {
    RWMutex mutex;
    mutex.lock_shared();
    for (const char who : std::string("WrWr")) {
      start([&, who] {
        who == 'W' ? mutex.lock() : mutex.lock_shared();
        order += who;
        settle();
        who == 'W' ? mutex.unlock() : mutex.unlock_shared();
      });
    }
    EXPECT_FALSE(mutex.try_lock_shared());
    mutex.unlock_shared();
    sleep_for(10ms);
  });
  EXPECT_EQ(order, "WrrW");
}

TEST_P(Waiting, ALargeRequestForPermitsIsNotOvertaken) {
  run([] {
    Semaphore semaphore(2);
    int served = 0;
    for (const int permits : {3, 1, 1}) {
      start([&, permits] { semaphore.acquire(permits), served += permits; });
    }
    EXPECT_FALSE(semaphore.try_acquire());
    EXPECT_EQ(served, 0);
    semaphore.release(2);
    settle();
    EXPECT_EQ(served, 4);
  });
}

/// The longest that a G waits for a mutex whose holder locks it again at once, for 100 ms.
Duration longest_wait_behind_a_hog() {
  Mutex mutex;
  bool over = false;
  auto hog = go_joinable([&] {
    for (int i = 0; i < 1000 && !over; ++i) {
      const std::lock_guard held(mutex);
      sleep_for(100us);
    }
  });
  Duration longest(0);
  for (int i = 0; i < 10; ++i) {
    sleep_for(250us);
    const Time start = Clock::now();
    const std::lock_guard held(mutex);
    longest = std::max(longest, Clock::now() - start);
  }
  over = true;
  hog.join();
  return longest;
}

TEST_P(Waiting, AStarvedWaiterIsHandedTheMutex) {
  // `gm` turns the mode off, as Go 1.0 had none.
  const Overrides mode = preset() == "gm" ? Overrides{{"mutex.starvation", "1ms"}} : Overrides{};
  run([] { EXPECT_LT(longest_wait_behind_a_hog(), 2ms); }, mode);
  if (procs() > 1) return;  // On another P, the waiter can win by luck.
  run([] { EXPECT_GT(longest_wait_behind_a_hog(), 20ms); }, {{"mutex.starvation", "20ms"}});
}

/// Locks the mutex, and leaves a G starved behind it.
void starve(Mutex& mutex, const std::function<void()>& inside) {
  mutex.lock();
  go([&mutex, inside] {
    const std::lock_guard held(mutex);
    inside();
  });
  sleep_for(2ms);
  mutex.unlock();
  mutex.lock();  // Before the woken G can.
  settle();
}

TEST(Starvation, TheHeirRunsFirstAndTheModeEndsWithTheLine) {
  run({.procs = 1}, [] {
    Mutex mutex;
    std::string order;
    starve(mutex, [&] { order += "heir "; });
    mutex.unlock();
    order += "giver";
    EXPECT_EQ(order, "heir giver");

    mutex.lock();
    start([&] { const std::lock_guard held(mutex); });
    mutex.unlock();
    EXPECT_TRUE(mutex.try_lock());
  });
}

TEST(Sleeping, IsLateByTheTimerSlackUnlessTheResolutionIsZero) {
  const auto lateness = [](const char* resolution) {
    Duration late{0};
    run({.procs = 1, .settings = {{"timers.resolution", resolution}}, .machine = "xeon-2s"}, [&] {
      const Time due = Clock::now() + 100us;
      sleep_until(due);
      late = Clock::now() - due;
    });
    return late;
  };
  EXPECT_LT(lateness("0ns"), 20us);
  EXPECT_GT(lateness("1us"), 50us);
}

TEST(Starvation, KeepsNewcomersOutAndEndsWithAWaiterThatHasNotWaitedLong) {
  run({.procs = 1, .settings = {{"timers.resolution", "0ns"}}}, [] {
    Mutex mutex;
    std::vector<bool> could_barge;
    const auto unlock_and_barge = [&] {
      mutex.unlock();
      could_barge.push_back(mutex.try_lock());
    };
    starve(mutex, [] { sleep_for(100us); });
    for (int i = 0; i < 2; ++i) {
      go([&] {
        mutex.lock();
        unlock_and_barge();
      });
    }
    sleep_for(100us);
    unlock_and_barge();
    settle();
    EXPECT_THAT(could_barge, ElementsAre(false, true));
  });
}

TEST(Abandoning, AMutexForgetsItsWaitersAndItsContender) {
  for (const bool starved : {false, true}) {
    Mutex mutex;
    run({.procs = 1}, [&] {
      if (starved) return starve(mutex, [] {});
      mutex.lock();
      start([&] { mutex.lock(); });
      mutex.unlock();
    });
    if (starved) mutex.unlock();
    run({.procs = 1}, [&] {
      mutex.lock();
      auto waiter = go_joinable([&] { const std::lock_guard held(mutex); });
      settle();
      mutex.unlock();
      waiter.join();
    });
    EXPECT_TRUE(mutex.try_lock());
  }
}

TEST(Select, RepeatsExactlyWhereverItsChannelsLie) {
  // Dropping old channels among the new leads the allocator to go back to lower addresses.
  std::vector<Chan<int>> by_age;
  Random random(1);
  for (int i = 0; i < 1000; ++i) {
    by_age.emplace_back();
    if (i % 100 != 99) continue;
    std::erase_if(by_age, [&](const Chan<int>& /*channel*/) { return random.below(4) != 0; });
  }
  const auto wall = [&](const std::function<bool(const void*, const void*)>& address_order) {
    const auto first = std::ranges::adjacent_find(
        by_age, address_order, [](const Chan<int>& c) { return detail::SharedState::of(c).get(); });
    if (first == by_age.end()) throw std::logic_error("no two channels lie in that order");
    const std::vector<Chan<int>> pair(first, first + 2);
    by_age.erase(first, first + 2);  // A lock keeps a count from one run to the next.
    const auto trade = [&](int who) {
      for (int i = 0; i < 100; ++i) {
        select(on_send(pair[who % 2], i), on_recv(pair[0]), on_recv(pair[1]), on_timeout(20us));
        pair[0].try_recv();
        charge(2us);
      }
    };
    return run({.procs = 4}, [&] { go_and_wait(8, trade); }).wall;
  };
  EXPECT_EQ(wall(std::less()), wall(std::greater()));
}

}  // namespace
}  // namespace gmplab::test
