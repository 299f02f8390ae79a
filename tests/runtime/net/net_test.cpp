#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "checker/scenarios/conversation.hpp"
#include "net/netpoller.hpp"
#include "runtime/every_preset.hpp"
#include "runtime/holding.hpp"
#include "runtime/process.hpp"
#include "scheduler/scheduler.hpp"

namespace gmplab::test {
namespace {

using namespace check;
using namespace std::chrono_literals;
using std::errc;

/// Writes until that fails, which fills the buffer of a connection that nobody reads.
std::error_code flood(const net::Conn& conn) {
  const std::string bytes(1 << 16, 'x');
  while (true) {
    if (const std::error_code error = conn.write(bytes).error) return error;
  }
}

core::Netpoller& netpoller() { return core::Netpoller::of(core::current_m()->self.scheduler); }

void await_a_waiter() {
  while (!netpoller().has_waiters()) sleep_for(100us);
}

class Net : public EveryPreset {};
GMPLAB_TEST_EVERY_PRESET(Net);

TEST_P(Net, ManyClientsGetTheirOwnEchoesOnFewThreads) {
  constexpr int clients = 50;
  const Stats stats = run([] {
    const net::Listener listener = net::listen().or_throw();
    go_and_wait(2 * clients, [&](int i) {
      if (i < clients) {
        const net::Conn conn = listener.accept().or_throw();
        for (std::string word; !(word = take(conn, 8)).empty();) put(conn, word);
        return;
      }
      const net::Conn conn = net::dial(listener.address()).or_throw();
      Random random(i);
      for (int round = 0; round < 10; ++round) {
        const std::string word = random_bytes(random, 8);
        put(conn, word);
        EXPECT_EQ(take(conn, 8), word);
      }
    });
  });
  EXPECT_LT(stats.counters.at("threads_peak"), clients / 2);
}

TEST_P(Net, WritesThatOutgrowTheBufferArriveWholeAndUnmixed) {
  run([] {
    const Ends ends = pipe_ends();
    Random random(1);
    const std::string one = random_bytes(random, 500'000);
    const std::string other = random_bytes(random, 500'000);
    std::string got;
    together([&] { put(ends[0], one); }, [&] { put(ends[0], other); },
             [&] { got = take(ends[1], one.size() + other.size()); });
    EXPECT_TRUE(got == one + other || got == other + one);
  });
}

TEST_P(Net, CloseWakesEveryWaiterWithAnError) {
  run([] {
    const Ends ends = pipe_ends();
    const net::Listener listener = net::listen().or_throw();
    const auto read = [&] { EXPECT_EQ(read_error(ends[0]), errc::bad_file_descriptor); };
    together(
        read, read, [&] { EXPECT_EQ(flood(ends[0]), errc::bad_file_descriptor); },
        [&] { EXPECT_EQ(listener.accept().error, errc::bad_file_descriptor); },
        [&] {
          await_a_waiter();
          ends[0].close();
          blocking([&] { std::thread([&] { listener.close(); }).join(); });
        });
    ends[0].close();
    read();
    EXPECT_FALSE(netpoller().has_waiters());
  });
}

TEST_P(Net, ADeadlineEndsAWaitAndCanBeMovedOrTakenAway) {
  run([] {
    const Ends ends = tcp_ends();
    const Time soon = Clock::now() + 1ms;
    ends[0].set_deadline(soon);
    EXPECT_EQ(read_error(ends[0]), errc::timed_out);
    EXPECT_GE(Clock::now(), soon);
    put(ends[1], "a");
    EXPECT_EQ(read_error(ends[0]), errc::timed_out) << "even with something to read";
    EXPECT_EQ(ends[0].write("b").error, errc::timed_out);

    ends[0].set_read_deadline(Clock::now() + 1h);
    EXPECT_EQ(take(ends[0], 1), "a");
    together([&] { EXPECT_EQ(read_error(ends[0]), errc::timed_out); },
             [&] {
               await_a_waiter();
               ends[0].set_read_deadline(Clock::now());
             });
    ends[0].set_deadline(never);
    put(ends[0], "c");
    EXPECT_EQ(take(ends[1], 1), "c");
    EXPECT_FALSE(netpoller().has_waiters());
  });
}

TEST_P(Net, EachGGetsItsOwnErrorWhereverItResumes) {
  run([] {
    go_and_wait(30, [](int i) {
      const Ends ends = pipe_ends();
      ends[0].set_write_deadline(i % 2 == 0 ? Clock::now() + 1ms : never);
      if (i % 2 != 0) ends[1].close();
      EXPECT_EQ(flood(ends[0]), i % 2 == 0 ? errc::timed_out : errc::broken_pipe);
    });
  });
}

TEST_P(Net, ARunLeavesNoDescriptorEvenOfAbandonedGs) {
  const std::set<int> before = descriptors();
  Ends survivors;
  const Stats stats = run([&] {
    survivors = tcp_ends();
    go([] { take(pipe_ends()[0]); });
    await_a_waiter();
    go([] { net::listen().or_throw().accept().or_throw(); });
    go([] {
      while (true) pipe_ends();
    });
    go([ends = pipe_ends()] { sleep_for(1h); });
  });
  EXPECT_GE(stats.counters.at("abandoned"), 4);
  EXPECT_EQ(descriptors(), before);

  run([&] {
    const Ends fresh = tcp_ends();
    EXPECT_EQ(survivors[0].write("a").error, errc::bad_file_descriptor);
    survivors = {};
    put(fresh[0], "b");
    EXPECT_EQ(take(fresh[1], 1), "b");
  });
}

TEST_P(Net, EveryPIsWokenWhileAnMWaitsInThePoller) {
  const auto root = [] {
    const auto ends = net::pipe().or_throw();
    WaitGroup reading(1);
    go([&] {
      std::array<char, 1> byte{};
      EXPECT_EQ(std::get<0>(ends).read(byte).value, 1);
      reading.done();
    });
    for (int round = 0; round < 10; ++round) {
      sleep_for(std::chrono::milliseconds(1));
      occupy_every_p();
    }
    std::get<1>(ends).write("x").or_throw();
    reading.wait();
  };
  const Stats stats = run(root, {{"preempt", "none"}});
  EXPECT_THAT(stats.counters_per_p.at("dispatches"), testing::Each(testing::Ge(10)));
}

TEST_P(Net, AnIdlePServesASocketWhileTheMThatPolledIsHeld) {
  if (procs() == 1) GTEST_SKIP() << "there is no other P";
  run([] {
    const Ends first = pipe_ends();
    const Ends second = pipe_ends();
    std::atomic<bool> served = false;
    together(
        [&] {
          take(first[0], 1);
          put(second[1], "b");
          hold_p_until([&] { return served.load(); });
        },
        [&] { served = take(second[0], 1) == "b"; },
        [&] {
          sleep_for(2ms);
          put(first[1], "a");
        });
  });
}

TEST(Sockets, TheEndOfWritingIsReadAsNothingAndLeavesTheOtherWayOpen) {
  run({.procs = 1}, [] {
    for (const auto connect : both_kinds) {
      const Ends ends = connect();
      put(ends[0], "question");
      EXPECT_FALSE(ends[0].close_write());
      EXPECT_EQ(take(ends[1]), "question");
      put(ends[1], "answer");
      ends[1].close();
      EXPECT_EQ(take(ends[0]), "answer");
    }
  });
}

/// The sender's events are all delivered before the first read, so no later one ends a wait.
void expect_stream(const std::function<void(int)>& send, std::string_view expected) {
  run({.procs = 1, .settings = {{"net.short_read", "wait"}}}, [&] {
    const net::Listener listener = net::listen().or_throw();
    const int sender = platform::connect({.port = listener.address().port});
    const net::Conn conn = listener.accept().or_throw();
    const net::Conn idle = net::dial(listener.address()).or_throw();
    send(sender);
    idle.set_read_deadline(Clock::now() + 5ms);
    EXPECT_EQ(read_error(idle), errc::timed_out);

    const Time deadline = Clock::now() + 10s;
    conn.set_read_deadline(deadline);
    EXPECT_EQ(take(conn, 4), expected);
    EXPECT_LT(Clock::now(), deadline);
    platform::close(sender);
  });
}

TEST(ShortReads, OneThatStopsAtTheEndDoesNotWaitForMore) {
  expect_stream(
      [](int sender) {
        platform::send(sender, "ab");
        platform::end_sending(sender);
      },
      "ab");
}

TEST(ShortReads, OneThatStopsAtUrgentDataDoesNotHideTheRest) {
  expect_stream(
      [](int sender) {
        platform::send(sender, "ab");
        ::send(sender, "!", 1, MSG_OOB);
        platform::send(sender, "cd");
      },
      "abcd");
}

TEST(Sockets, WritingToAClosedPeerRaisesNoSignal) {
  static volatile std::sig_atomic_t raised = 0;
  const auto previous = std::signal(SIGPIPE, [](int /*signal*/) { raised = 1; });
  run({.procs = 1}, [] {
    for (const auto connect : both_kinds) {
      const Ends ends = connect();
      ends[1].close();
      EXPECT_THAT(flood(ends[0]), testing::AnyOf(errc::broken_pipe, errc::connection_reset));
      EXPECT_EQ(ends[0].write("a").error, errc::broken_pipe);
    }
  });
  std::signal(SIGPIPE, previous);
  EXPECT_EQ(raised, 0);
}

TEST(Sockets, SayWhyTheyCannotBeOpened) {
  run({.procs = 1}, [] {
    const net::Listener listener = net::listen().or_throw();
    EXPECT_EQ(listener.address().host, "127.0.0.1");
    EXPECT_EQ(net::listen(listener.address()).error, errc::address_in_use);
    listener.set_deadline(Clock::now() + 1ms);
    EXPECT_EQ(listener.accept().error, errc::timed_out);
    listener.set_deadline(never);

    // This connection keeps the port ours once the listener has gone.
    const Ends ends{net::dial(listener.address()).or_throw(), listener.accept().or_throw()};
    EXPECT_EQ(net::dial(listener.address(), Clock::now()).error, errc::timed_out);
    listener.close();
    EXPECT_EQ(net::dial(listener.address()).error, errc::connection_refused);

    EXPECT_THAT([] { net::listen({.host = "localhost"}).or_throw(); },
                testing::ThrowsMessage<BadInput>(testing::HasSubstr("'localhost' is not an IPv4")));
    EXPECT_EQ(read_error(net::Conn()), errc::bad_file_descriptor);
  });
  EXPECT_THROW(pipe_ends(), std::logic_error);
}

TEST(Sockets, RunningOutOfDescriptorsIsAnErrorAndLosesNone) {
  if (sanitized) GTEST_SKIP() << "a sanitizer needs descriptors of its own";
  const std::set<int> before = descriptors();
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  // From too few for the pipe, through too few for the poller, to enough.
  std::set<std::error_code> outcomes;
  for (rlim_t most = 1; most < before.size() + 6; ++most) {
    run({.procs = 1}, [&] {
      const rlimit tight{most, usual.rlim_max};
      setrlimit(RLIMIT_NOFILE, &tight);
      outcomes.insert(net::pipe().error);
      setrlimit(RLIMIT_NOFILE, &usual);
    });
    EXPECT_EQ(descriptors(), before);
  }
  EXPECT_THAT(outcomes, testing::UnorderedElementsAre(std::error_code(),
                                                      make_error_code(errc::too_many_files_open)));
}

TEST(Netpoller, DropsAnEventForADescriptorThatHasBeenClosedAndReused) {
  run({.procs = 1}, [] {
    const auto open = [](int descriptor) { return netpoller().adopt(descriptor).or_throw(); };
    netpoller();
    const std::array old_ends = platform::open_pipe();
    const auto old_lease = open(old_ends[0]).lease();
    platform::close(old_ends[1]);

    const std::array new_ends = platform::open_pipe();
    detail::SocketHandle handle = open(new_ends[0]);
    const auto new_lease = handle.lease();
    const net::Conn conn(std::move(handle));
    const net::Conn peer(open(new_ends[1]));
    ASSERT_EQ(new_ends, old_ends);
    ASSERT_EQ(new_lease.socket, old_lease.socket);

    const auto woken_by_event_for = [](const auto& lease) {
      std::vector<core::G*> ready;
      core::Socket::deliver({lease.socket->tag(lease.generation), true, true, false}, ready);
      for (core::G* g : ready) detail::ready(*g);
      return ready.size();
    };
    together([&] { EXPECT_EQ(take(conn, 1), "a"); },
             [&] {
               await_a_waiter();
               EXPECT_EQ(woken_by_event_for(old_lease), 0);
               EXPECT_EQ(woken_by_event_for(new_lease), 1);
               put(peer, "a");
             });
  });
}

TEST(Poller, AnInterruptEndsALongWaitAndDoubledOnesCountAsOne) {
  platform::Poller poller;
  std::array<platform::Poller::Event, 1> room{};
  const auto lasts = [&](Duration time) {
    const Time deadline = Clock::now() + time;
    EXPECT_TRUE(poller.wait(deadline, room).empty());
    return Clock::now() >= deadline;
  };
  std::thread other([&] {
    std::this_thread::sleep_for(2ms);
    poller.interrupt();
  });
  EXPECT_FALSE(lasts(20s));
  other.join();

  poller.interrupt();
  poller.interrupt();
  EXPECT_TRUE(poller.poll(room).empty());
  EXPECT_FALSE(lasts(20s)) << "a poll leaves it pending";
  EXPECT_TRUE(lasts(300us));
  EXPECT_TRUE(lasts(1300us));
}

}  // namespace
}  // namespace gmplab::test
