// Litmus tests: small programs whose possible outcomes are known.

#include <gtest/gtest.h>

#include <optional>
#include <set>
#include <vector>

#include "runtime/platform/sim/bare_machine.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;
using Outcome = std::pair<std::uint32_t, std::uint32_t>;
using Outcomes = std::set<Outcome>;
using Side = std::function<std::uint32_t(Word& x, Word& y)>;

constexpr auto relaxed = std::memory_order_relaxed;
constexpr auto release = std::memory_order_release;
const Overrides shuffled{{"machine.interleave", "random"}};
const Overrides buffered{{"machine.interleave", "random"}, {"machine.store_buffers", "true"}};

Outcome race(const Overrides& settings, std::uint64_t seed, const Side& left, const Side& right) {
  Outcome outcome;
  BareMachine{.settings = settings, .seed = seed}.run([&] {
    Word x;
    Word y;
    const Time start = Clock::now() + 1s;
    Crew crew;
    crew.add({1}, [&] {
      platform::wait_until(start, true);
      outcome.first = left(x, y);
    });
    crew.add({2}, [&] {
      platform::wait_until(start, true);
      outcome.second = right(x, y);
    });
  });
  return outcome;
}

Outcomes explore(const Overrides& settings, const Side& left, const Side& right) {
  Outcomes seen;
  for (int seed = 1; seed <= 600; ++seed) seen.insert(race(settings, seed, left, right));
  return seen;
}

/// Each side raises its own flag and then looks at the other's.
Outcomes dekker(const Overrides& settings, const std::function<void(Word&)>& raise) {
  const Side side = [&](Word& mine, Word& other) {
    raise(mine);
    return other.load();
  };
  return explore(settings, side, [&](Word& x, Word& y) { return side(y, x); });
}

const Outcomes sequential{{0, 1}, {1, 0}, {1, 1}};

TEST(Tester, OnlyStoreBuffersLetALoadPassAStore) {
  const auto raise = [](Word& flag) { flag.store(1, release); };
  EXPECT_EQ(dekker(shuffled, raise), sequential);
  EXPECT_EQ(dekker(buffered, raise), (Outcomes{{0, 0}, {0, 1}, {1, 0}, {1, 1}}));
}

TEST(Tester, EveryKindOfBarrierEmptiesTheBuffer) {
  EXPECT_EQ(dekker(buffered, [](Word& flag) { flag.store(1); }), sequential);
  const std::vector<std::function<void()>> barriers{
      platform::fence, platform::yield_thread, [] { Word().fetch_add(1); }, [] { Word().store(1); },
      [] { platform::futex_wake(Word()); }};
  for (const auto& barrier : barriers) {
    const auto raise = [&](Word& flag) {
      flag.store(1, relaxed);
      barrier();
    };
    EXPECT_EQ(dekker(buffered, raise), sequential);
  }
}

TEST(Tester, StoresLeaveInOrderAndTheirThreadSeesThemAtOnce) {
  const Side writer = [](Word& data, Word& flag) {
    data.store(7, relaxed);
    data.store(1, relaxed);
    flag.store(1, release);
    return data.load() + data.peek();
  };
  const Side reader = [](Word& data, Word& flag) { return flag.load() == 1 ? data.load() : 1; };
  EXPECT_EQ(explore(buffered, writer, reader), (Outcomes{{2, 1}}));
}

TEST(Tester, ABufferedStoreArrivesEvenIfItsThreadOnlyWaits) {
  const Side asks = [](Word& question, Word& answer) {
    question.store(1, release);
    while (answer.load() == 0) platform::pause(100'000);
    return 1;
  };
  const Side answers = [](Word& question, Word& answer) {
    platform::spin_while(question, 0);
    answer.store(1, release);
    return platform::spin_while(question, 1, Clock::now() + 1s) ? 0 : 1;
  };
  EXPECT_EQ(explore(buffered, asks, answers), (Outcomes{{1, 1}}));
}

TEST(Tester, AStoreToADeadAtomicNeverLandsOnItsSuccessor) {
  const Side side = [](Word&, Word&) {
    std::optional<Word> word(0);
    word->store(7, relaxed);
    word.emplace(1);
    platform::fence();
    return word->load();
  };
  EXPECT_EQ(explore(buffered, side, side), (Outcomes{{1, 1}}));
}

TEST(Tester, FindsARaceThatNeedsOneThreadToStandStillForLong) {
  const Side looks_twice = [](Word& count, Word&) {
    const std::uint32_t before = count.load();
    return before == 0 && count.load() == 100 ? 1 : 0;
  };
  const Side counts = [](Word& count, Word&) {
    for (int step = 0; step < 100; ++step) count.fetch_add(1);
    return 0;
  };
  EXPECT_EQ(explore({}, looks_twice, counts), (Outcomes{{0, 0}}));
  int seed = 1;
  while (seed <= 5000 && race(shuffled, seed, looks_twice, counts).first == 0) ++seed;
  ASSERT_LE(seed, 5000);
  EXPECT_EQ(race(shuffled, seed, looks_twice, counts).first, 1U) << "the seed must replay it";
}

TEST(Tester, FaultsComeAtTheirRates) {
  const BareMachine faulty{.settings = {{"machine.fault.thread_start", "0.25"},
                                        {"machine.fault.spurious_wake", "0.5"},
                                        {"machine.fault.late_timer", "2ms"}}};
  faulty.run([] {
    int refused = 0;
    int spurious = 0;
    std::int64_t lateness = 0;
    for (int round = 0; round < 1000; ++round) {
      platform::Thread thread;
      refused += thread.start([] {}, {}) ? 0 : 1;
      const Time deadline = Clock::now() + 1s;
      platform::futex_wait(Word(), 0, deadline);
      spurious += Clock::now() < deadline ? 1 : 0;
      const std::int64_t late = time_of([] { platform::sleep(1ms); }) - 1'000'000;
      ASSERT_TRUE(late >= 0 && late < 2'000'100) << late;
      lateness += late;
    }
    EXPECT_NEAR(refused, 250, 50);
    EXPECT_NEAR(spurious, 500, 50);
    EXPECT_NEAR(lateness, 1e9, 1e8);
  });
}

TEST(Tester, RestIsReportedOnlyWhenNothingIsUnderWay) {
  for (int seed = 1; seed <= 100; ++seed) {
    Word asked;
    Word answered;
    int rests = 0;
    const auto at_rest = [&] {
      ++rests;
      EXPECT_EQ(asked.load(), answered.load());
    };
    BareMachine{.name = "graviton3", .settings = buffered, .seed = 1U * seed, .at_rest = at_rest}
        .run([&] {
          Crew crew;
          crew.add({}, [&] {
            for (std::uint32_t round = 0; round < 6; ++round) {
              if (round % 2 == 0) platform::spin_while(asked, round);
              while (asked.load() == round) platform::futex_wait(asked, round);
              answered.store(round + 1, release);
            }
          });
          for (std::uint32_t round = 1; round <= 6; ++round) {
            asked.store(round, release);
            platform::futex_wake(asked);
            compute(100ms);
          }
        });
    EXPECT_GE(rests, 6);
  }
}

std::string stall_of(const Overrides& settings, const std::function<void()>& main) {
  try {
    BareMachine{.settings = settings}.run(main);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "no stall";
}

TEST(Tester, ADeadlockAndALivelockBothEndInAReport) {
  const auto mentions = [](const std::string& text, const char* part) {
    return text.find(part) != std::string::npos;
  };
  EXPECT_PRED2(mentions, stall_of({}, [] { platform::futex_wait(Word(), 0); }), "is blocked");
  EXPECT_PRED2(mentions, stall_of({}, [] { platform::spin_while(Word(), 0); }), "is blocked");

  const auto works = [] {
    for (int round = 0; round < 5000; ++round) compute(1us);
  };
  const auto polls = [] {
    for (const Word word; word.load() == 0;) platform::pause(1);
  };
  const Overrides between{{"machine.budget.events_per_dispatch", "1000"}};
  EXPECT_PRED2(mentions, stall_of(between, polls), "events_per_dispatch");
  EXPECT_EQ(stall_of(between, works), "no stall");
  EXPECT_PRED2(mentions, stall_of({{"machine.budget.events", "1000"}}, works), "budget.events)");
}

}  // namespace
}  // namespace gmplab::test
