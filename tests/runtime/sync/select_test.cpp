#include <gmock/gmock.h>

#include <memory>
#include <set>
#include <thread>

#include "runtime/every_preset.hpp"
#include "runtime/holding.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Each;
using testing::Ge;
using testing::Le;

class Selecting : public EveryPreset {};
GMPLAB_TEST_EVERY_PRESET(Selecting);

void on_one_p(const std::function<void()>& root) { run({.procs = 1}, root); }

TEST(Select, CarriesOutTheReadyCaseAndNoOther) {
  const Chan<int> empty(1);
  const Chan<int> filled(1);
  filled.send(7);
  std::optional<int> got;
  const auto not_this = [](auto... /*value*/) { ADD_FAILURE(); };
  EXPECT_EQ(select(on_recv(empty, not_this), on_default(not_this), on_timeout(1h, not_this),
                   on_recv(filled, [&](std::optional<int> value) { got = value; })),
            3);
  EXPECT_EQ(got, 7);
  EXPECT_EQ(select(on_recv(empty, not_this), on_recv(filled, not_this), on_default()), 2);
  EXPECT_THROW(select(on_recv(empty)), std::logic_error);  // Only a G can wait.
  EXPECT_TRUE(empty.try_send(1));
}

TEST(Select, SkipsDisabledCases) {
  const Chan<int> first(1);
  const Chan<int> second(1);
  std::array<bool, 2> wanted = {true, true};
  int sends = 0;
  while (true) {
    const int chosen = select(on_send(first, 1).when(wanted[0]), on_send(second, 2).when(wanted[1]),
                              on_timeout(0s).when(false), on_default());
    if (chosen == 3) break;
    wanted.at(chosen) = false;
    EXPECT_EQ((chosen == 0 ? first : second).recv(), chosen + 1);  // There is room again.
    ++sends;
  }
  EXPECT_EQ(sends, 2);
}

TEST(Select, WithNoEnabledCaseWaitsForEver) {
  const Config config = {.procs = 1, .settings = {{"stall.deadlock", "1ms"}}};
  const Chan<int> roomy(1);
  EXPECT_THROW(run(config, [] { select(); }), Deadlock);
  EXPECT_THAT(
      [&] {
        run(config, [&] { select(on_send(roomy, 1).when(false), on_default().when(false)); });
      },
      testing::ThrowsMessage<Deadlock>(testing::HasSubstr("select")));
}

TEST(Select, MovesAValueOnlyIfItIsSent) {
  const Chan<std::unique_ptr<int>> unread;
  const Chan<std::unique_ptr<int>> roomy(1);
  auto box = std::make_unique<int>(5);
  // NOLINTBEGIN(bugprone-use-after-move): that is what is tested
  on_one_p([&] { EXPECT_EQ(select(on_send(unread, std::move(box)), on_timeout(1us)), 1); });
  ASSERT_NE(box, nullptr);
  EXPECT_EQ(select(on_send(unread, std::move(box)), on_send(roomy, std::move(box))), 1);
  EXPECT_EQ(box, nullptr);
  // NOLINTEND(bugprone-use-after-move)
  EXPECT_EQ(**roomy.recv(), 5);

  const Chan<std::string> words(1);
  std::string kept = "a word too long to lie inside its string";
  select(on_send(words, kept));
  EXPECT_EQ(words.recv(), kept);
}

TEST(Select, ChoosesUniformlyAndTheSeedRepeatsIt) {
  const auto choices = [](std::uint64_t seed) {
    std::vector<int> chosen(10'000);
    run({.procs = 1, .seed = seed}, [&] {
      const Chan<int> dead;
      const Chan<int> closed;
      const Chan<int> roomy(chosen.size());
      closed.close();
      for (int& one : chosen) {
        one = select(on_recv(dead), on_send(dead, 0), on_recv(closed), on_send(roomy, 1),
                     on_send(roomy, 2), on_deadline(Time()));
      }
    });
    return chosen;
  };
  const std::vector<int> chosen = choices(1);
  std::array<int, 6> wins = {};
  for (const int one : chosen) ++wins.at(one);
  EXPECT_EQ(wins[0] + wins[1], 0);
  // The standard deviation is 43.
  EXPECT_THAT(std::vector(wins.begin() + 2, wins.end()), Each(AllOf(Ge(2300), Le(2700))));
  EXPECT_EQ(choices(1), chosen);
  EXPECT_NE(choices(2), chosen);
}

TEST(Select, KeepsNoMemory) {
  if (sanitized) GTEST_SKIP() << "a sanitizer keeps memory of its own";
  on_one_p([] {
    const Chan<int> busy;
    const Chan<int> silent;
    go([busy] {
      while (true) busy.send(0);
    });
    const auto memory_after_a_round = [&] {
      for (int i = 0; i < 100'000; ++i) select(on_recv(busy), on_recv(silent), on_timeout(1h));
      return platform::resident_memory();
    };
    const std::uint64_t first = memory_after_a_round();
    EXPECT_LE(memory_after_a_round(), first + 110'000);
  });
}

TEST_P(Selecting, AClosedChannelIsReadyToReceiveAndFailsASend) {
  run([] {
    const Chan<int> silent;
    for (const Duration delay : {0ms, 1ms}) {  // Before the select, and during it.
      const Chan<int> from;
      const Chan<int> to;
      go_and_wait(3, [&](int i) {
        sleep_for(i == 0 ? delay : 1ms - delay);
        if (i == 0) {
          from.close();
          to.close();
        } else if (i == 1) {
          const auto nothing = [](std::optional<int> value) { EXPECT_EQ(value, std::nullopt); };
          EXPECT_NE(select(on_recv(silent), on_recv(from, nothing), on_recv(from, nothing)), 0);
        } else {
          EXPECT_THROW(select(on_recv(silent), on_send(to, 1)), ClosedChannel);
        }
      });
      EXPECT_THROW(select(on_send(to, 1), on_default()), ClosedChannel);
    }
    EXPECT_FALSE(silent.try_send(1));
  });
}

TEST_P(Selecting, DefaultIsNotChosenWhileSomeCaseIsAlwaysReady) {
  run([] {
    for (int round = 0; round < scaled(1500); ++round) {
      const Chan<int> first(1);
      const Chan<int> second(1);
      first.send(1);
      auto looker =
          go_joinable([=] { return select(on_recv(first), on_recv(second), on_default()); });
      if (round % 3 == 0) second.send(1);
      if (round % 3 == 1) second.close();
      if (round % 3 == 2) first.close();
      first.try_recv();
      ASSERT_NE(looker.join(), 2);
    }
  });
}

TEST_P(Selecting, ASelectNeverPairsWithItself) {
  for (const int capacity : {0, 10}) {
    run([&] {
      const Chan<int> channel(capacity);
      go_and_wait(2, [&](int self) {
        const auto check = [&](std::optional<int> sender) {
          EXPECT_TRUE(capacity > 0 || sender != self);
        };
        for (int i = 0; i < scaled(1000); ++i)
          select(on_send(channel, self), on_recv(channel, check));
      });
    });
  }
}

TEST_P(Selecting, PlainAndSelectingGsShareChannelsAndLoseNothing) {
  static constexpr int each = scaled(2000);
  std::atomic<std::int64_t> sum = 0;
  run([&] {
    const std::array<Chan<int>, 4> c = {Chan<int>(0), Chan<int>(0), Chan<int>(2), Chan<int>(3)};
    const auto add = [&](std::optional<int> value) { sum += *value; };
    WaitGroup all;
    for (const Chan<int>& channel : c) {
      all.go([&] {
        for (int i = 1; i <= each; ++i) channel.send(i);
      });
      all.go([&] {
        for (int i = 1; i <= each; ++i) add(channel.recv());
      });
    }
    // One select sends, and the other receives and names the channels in the opposite order.
    for (const int flip : {0, 3}) {
      all.go([&, flip] {
        std::array<int, 4> left = {each, each, each, each};
        const auto one = [&](int i) { return flip == 0 ? i : flip - i; };
        for (int step = 0; step < 4 * each; ++step) {
          const auto send = [&](int i) { return on_send(c[one(i)], left[i]); };
          const auto recv = [&](int i) { return on_recv(c[one(i)], add); };
          --left.at(flip == 0 ? select(send(0).when(left[0] > 0), send(1).when(left[1] > 0),
                                       send(2).when(left[2] > 0), send(3).when(left[3] > 0))
                              : select(recv(0).when(left[0] > 0), recv(1).when(left[1] > 0),
                                       recv(2).when(left[2] > 0), recv(3).when(left[3] > 0)));
        }
      });
    }
    all.wait();
  });
  EXPECT_EQ(sum, std::int64_t{4} * each * (each + 1));
}

TEST_P(Selecting, ExactlyOneOfSeveralSendsHappens) {
  std::vector<std::atomic<int>> seen(scaled(5000));
  run([&] {
    const std::array<Chan<int>, 4> c;
    go_and_wait(5, [&](int who) {
      if (who < 4) {
        while (const std::optional<int> value = c.at(who).recv()) ++seen.at(*value);
        return;
      }
      for (int i = 0; i < std::ssize(seen); ++i) {
        select(on_send(c[0], i), on_send(c[1], i), on_send(c[2], i), on_send(c[3], i));
      }
      for (const Chan<int>& channel : c) channel.close();
    });
  });
  EXPECT_EQ(std::count(seen.begin(), seen.end(), 1), seen.size());
}

TEST_P(Selecting, EveryFormOfSendMeetsEveryFormOfReceive) {
  run([] {
    const Chan<int> silent;
    for (int forms = 0; forms < 9; ++forms) {
      const Chan<int> channel;
      auto sender = go_joinable([=, form = forms / 3] {
        if (form == 0) channel.send(1);
        if (form == 1) select(on_send(channel, 1));
        if (form == 2) select(on_send(channel, 1), on_recv(silent));
      });
      if (forms % 3 == 0) channel.recv();
      if (forms % 3 == 1) select(on_recv(channel));
      if (forms % 3 == 2) select(on_recv(channel), on_recv(silent));
      sender.join();
      EXPECT_EQ(channel.try_recv(), std::nullopt);
    }
  });
}

TEST_P(Selecting, ASendThatRacesATimeoutHasOneOutcome) {
  constexpr int pairs = 10;
  const int rounds = scaled(preset() == "gmp" && procs() == 2 ? 100'000 : 3000) / pairs;
  std::atomic<int> timeouts = 0;
  run(
      [&] {
        go_and_wait(pairs, [&](int pair) {
          const Chan<int> channel;
          auto sender = go_joinable([&] {
            Random random(pair, 1);
            for (int i = 0; i < rounds; ++i) {
              sleep_for(Duration(random.below(20'000)));
              if (i % 2 == 0) channel.send(i);
              // Without the doubling, a slow host could time both sides out before either parks.
              for (Duration wait = 10us; i % 2 == 1; wait *= 2, ++timeouts) {
                if (select(on_send(channel, i), on_timeout(wait)) == 0) break;
              }
            }
          });
          Random random(pair, 2);
          for (int next = 0; next < rounds;) {
            const Time deadline = Clock::now() + Duration(random.below(20'000));
            select(on_recv(channel, [&](std::optional<int> value) { EXPECT_EQ(value, next++); }),
                   on_deadline(deadline, [&] {
                     EXPECT_GE(Clock::now(), deadline);
                     ++timeouts;
                   }));
          }
          sender.join();
        });
      },
      {{"timers.resolution", "0ns"}});
  EXPECT_GT(timeouts, 0);
}

TEST_P(Selecting, AWakerMayDestroyTheChannels) {
  run([] {
    for (int round = 0; round < scaled(200); ++round) {
      auto channels = std::make_unique<std::array<Chan<int>, 2>>();
      auto receiver =
          go_joinable([&c = *channels] { return select(on_recv(c[0]), on_recv(c[1])); });
      channels->front().send(1);
      channels.reset();
      ASSERT_EQ(receiver.join(), 0);
    }
  });
}

TEST_P(Selecting, AForeignThreadWakesSelectsAndOutlivesThem) {
  const Chan<int> first;
  const Chan<int> second;
  const ChanTimer timer(never);
  const KeepAlive keep_alive;
  const std::jthread foreign([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      select(on_send(first, 1), on_send(second, 2), on_default());
      timer.reset(1h);
      std::this_thread::sleep_for(20us);
    }
  });
  for (int round = 0; round < 3; ++round) {
    run([&] {
      const auto receive = [&] { return select(on_recv(first), on_recv(second), on_recv(timer)); };
      go([receive] {  // Abandoned, with a place in three lists.
        while (true) receive();
      });
      for (int i = 0; i < 10; ++i) EXPECT_NE(receive(), 2);
    });
  }
}

TEST_P(Selecting, ATickerGivesEachTickToOneReceiver) {
  run([] {
    const Ticker ticker(200us);
    const Chan<Time> ticks(12);
    go_and_wait(4, [&](int /*i*/) {
      for (int i = 0; i < 3; ++i) {
        const Time tick = ticker.recv();
        EXPECT_GE(Clock::now(), tick);
        ticks.send(tick);
      }
    });
    std::set<Time> distinct;
    while (const std::optional<Time> tick = ticks.try_recv()) distinct.insert(*tick);
    EXPECT_EQ(distinct.size(), 12);
    for (const Time tick : distinct) EXPECT_EQ((tick - *distinct.begin()) % 200us, 0us);
  });
}

}  // namespace
}  // namespace gmplab::test
