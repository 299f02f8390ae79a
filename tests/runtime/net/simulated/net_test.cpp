// On a simulated machine, who polls and how long it takes have exact answers.

#include <gmock/gmock.h>

#include <gmplab/platform/socket.hpp>

#include "checker/scenarios/conversation.hpp"
#include "runtime/holding.hpp"
#include "runtime/platform/sim/bare_machine.hpp"

namespace gmplab::test {
namespace {

using namespace check;
using namespace std::chrono_literals;
using std::errc;

Config ideal(int procs, Overrides settings = {}) {
  settings["verify"] = "true";
  settings["timers.resolution"] = "0ns";
  return {.procs = procs, .settings = std::move(settings), .machine = "ideal"};
}

/// Within what the scheduler's own calls take on the ideal machine.
auto about(Duration time) { return testing::AllOf(testing::Ge(time), testing::Lt(time + 2us)); }

/// From a write until a parked reader has the byte. The writer does `meanwhile`, and then parks.
Duration delay_of_a_byte(const std::function<void()>& meanwhile) {
  const Ends ends = pipe_ends();
  Time sent;
  Time received;
  together(
      [&] {
        take(ends[0], 1);
        received = Clock::now();
      },
      [&] {
        sleep_for(1ms);
        sent = Clock::now();
        put(ends[1], "a");
        meanwhile();
      });
  return received - sent;
}

TEST(Polling, APWithNothingElseToRunPollsWithoutWaiting) {
  const Stats stats =
      run(ideal(1), [] { EXPECT_THAT(delay_of_a_byte([] { work(50us); }), about(50us)); });
  EXPECT_EQ(stats.counters.at("found_poll"), 1);
  EXPECT_EQ(stats.counters.at("found_blocking_poll"), 0);
}

TEST(Polling, AnIdleMWaitsInThePoller) {
  const Stats stats = run(ideal(1, {{"machine.net.latency", "300us"}}),
                          [] { EXPECT_THAT(delay_of_a_byte([] {}), about(300us)); });
  EXPECT_EQ(stats.counters.at("found_poll"), 0);
  EXPECT_EQ(stats.counters.at("found_blocking_poll"), 1);
}

TEST(Polling, SysmonPollsForPsThatNeverRunDry) {
  const auto delay_and_polls = [](const char* period) {
    Duration delay;
    const Stats stats = run(ideal(1, {{"sysmon.poll", period}}), [&] {
      delay = delay_of_a_byte([] {
        for (int round = 0; round < 500; ++round) {
          work(100us);
          yield();
        }
      });
    });
    return std::pair(delay, stats.counters.at("sysmon_polls"));
  };
  using testing::AllOf, testing::Gt, testing::Lt, testing::Pair;
  EXPECT_THAT(delay_and_polls("10ms"), Pair(AllOf(Gt(9ms), Lt(11ms)), 1));
  EXPECT_THAT(delay_and_polls("1s"), Pair(Gt(50ms), 0));
}

TEST(Polling, AnIdlePServesASocketWhileTheMThatPolledComputes) {
  const auto delay_with = [](const char* relay) {
    Duration delay;
    const Overrides settings{
        {"poller.relay", relay}, {"preempt", "none"}, {"machine.net.latency", "100us"}};
    run(ideal(2, settings), [&] {
      const Ends first = pipe_ends();
      const Ends second = pipe_ends();
      Time sent;
      together(
          [&] {
            take(first[0], 1);
            sent = Clock::now();
            put(second[1], "b");
            work(200ms);
          },
          [&] {
            take(second[0], 1);
            delay = Clock::now() - sent;
          },
          [&] { put(first[1], "a"); });
    });
    return delay;
  };
  EXPECT_LT(delay_with("false"), 11ms);
  EXPECT_THAT(delay_with("true"), about(100us));
}

TEST(Polling, AfterAShortReadTheNextIsRetriedOrWaitsForThePoller) {
  const auto polls_with = [](const char* short_read, std::size_t room) {
    const Stats stats = run(ideal(1, {{"net.short_read", short_read}}), [&] {
      const Ends ends = pipe_ends();
      std::string buffer(room, ' ');
      for (int round = 0; round < 5; ++round) {
        put(ends[1], "a");
        work(10us);
        EXPECT_EQ(ends[0].read(buffer).or_throw(), 1);
      }
    });
    return stats.counters.at("found_poll");
  };
  EXPECT_EQ(polls_with("retry", 2), 0);
  EXPECT_EQ(polls_with("wait", 2), 4);
  EXPECT_EQ(polls_with("wait", 1), 0) << "these reads fill their buffer";
}

TEST(SimulatedSockets, AWriterWaitsForRoomAndADeadlineSaysHowFarItGot) {
  run(ideal(2, {{"machine.net.buffer", "100B"}}), [] {
    for (const auto connect : both_kinds) {
      const Ends ends = connect();
      Random random(1);
      const std::string bytes = random_bytes(random, 1000);
      const Time start = Clock::now();
      ends[0].set_write_deadline(start + 250us);
      const auto [written, error] = ends[0].write(bytes);
      EXPECT_EQ(written, 100);
      EXPECT_EQ(error, errc::timed_out);
      EXPECT_THAT(Clock::now() - start, about(250us));

      ends[0].set_write_deadline(never);
      together([&] { EXPECT_EQ(take(ends[1]), bytes); },
               [&] {
                 put(ends[0], bytes.substr(100));
                 ends[0].close();
               });
      EXPECT_EQ(ends[1].write("a").error, errc::broken_pipe);
    }
  });
}

TEST(SimulatedSockets, FailAsRealOnesDo) {
  run(ideal(1), [] {
    const net::Listener listener = net::listen().or_throw();
    EXPECT_EQ(net::listen(listener.address()).error, errc::address_in_use);
    const net::Conn unaccepted = net::dial(listener.address()).or_throw();
    listener.close();
    EXPECT_EQ(take(unaccepted), "");
    EXPECT_EQ(net::dial(listener.address()).error, errc::connection_refused);
    EXPECT_FALSE(net::listen(listener.address()).error);
  });
}

TEST(SimulatedPoller, KeepsFineDeadlinesAndHearsInterrupts) {
  BareMachine{}.run([] {
    platform::Poller poller;
    std::array<platform::Poller::Event, 1> room{};
    const auto wait = [&](Duration time) {
      return Duration(time_of([&] { poller.wait(Clock::now() + time, room); }));
    };
    Crew crew;
    crew.add({1}, [&] {
      platform::sleep(1ms + 1us);
      poller.interrupt();
    });
    EXPECT_THAT(wait(10s), about(1ms));

    poller.interrupt();
    poller.interrupt();
    poller.poll(room);
    EXPECT_THAT(wait(10s), about(0ns));
    EXPECT_THAT(wait(30us), about(30us));
  });
}

TEST(SimulatedPoller, ReportsAPacketAsItArrivesWhetherItSleepsOrSpins) {
  for (const bool spins : {false, true}) {
    const Overrides costs{{"machine.net.send", "20us"},
                          {"machine.net.latency", "300us"},
                          {"machine.kernel.wake_latency", "50us"}};
    BareMachine{.settings = costs}.run([&] {
      platform::Poller poller;
      std::array<platform::Poller::Event, 1> room{};
      const std::array ends = platform::open_pipe();
      poller.watch(ends[0], 7);
      EXPECT_FALSE(poller.poll(room).front().readable);

      Time sent;
      Crew crew;
      crew.add({1}, [&] {
        sent = Clock::now();
        platform::send(ends[1], "a");
      });
      ASSERT_EQ(poller.wait_exactly(never, spins, room).size(), 1);
      EXPECT_THAT(Clock::now() - sent, about(spins ? 320us : 370us));
      EXPECT_EQ(room[0].tag, 7);
      EXPECT_TRUE(room[0].readable);
      EXPECT_TRUE(poller.poll(room).empty()) << "it is edge-triggered";
    });
  }
}

}  // namespace
}  // namespace gmplab::test
