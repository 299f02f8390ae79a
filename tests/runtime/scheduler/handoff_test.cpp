#include <gmock/gmock.h>
#include <unistd.h>

#include <array>

#include "runtime/every_preset.hpp"
#include "runtime/holding.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;

class Handoff : public EveryPreset {};
GMPLAB_TEST_EVERY_PRESET(Handoff);

/// Every P's G blocks on a pipe that only a G in a queue will write. Returns the bytes read.
int read_from_queued_writer() {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return -1;
  const int readers = procs();
  std::atomic<int> started = 0;
  std::atomic<ssize_t> bytes = 0;
  WaitGroup written(1);
  go_and_wait(readers, [&](int /*i*/) {
    if (++started == readers) {
      go([&] {
        EXPECT_EQ(write(ends[1], std::string(readers, 'x').data(), readers), readers);
        written.done();
      });
    }
    char byte = 0;
    bytes += blocking([&] { return read(ends[0], &byte, 1); });
  });
  written.wait();
  for (const int end : ends) close(end);
  return static_cast<int>(bytes);
}

TEST_P(Handoff, AQueuedGRunsWhileEveryPIsInACall) {
  for (const char* policy : {"sysmon", "immediate"}) {
    const Stats stats = run([] { EXPECT_EQ(read_from_queued_writer(), procs()); },
                            {{"handoff", policy}, {"preempt", "none"}});
    EXPECT_GE(stats.counters.at("handoffs"), 1) << policy;
  }
}

TEST_P(Handoff, WithoutItTheStallIsReported) {
  const Overrides never = {{"handoff", "never"}, {"preempt", "none"}, {"stall.after", "100ms"}};
  EXPECT_EXIT(run(read_from_queued_writer, never), testing::ExitedWithCode(1),
              "stall: Gs are waiting.*spawned at .*is in a blocking call");
}

TEST_P(Handoff, TheThreadCapHoldsAndNoPIsLost) {
  constexpr int count = scaled(1000);
  std::atomic<int> inside = 0;
  std::atomic<int> finished = 0;
  const Stats stats = run(
      [&] {
        go_and_wait(count, [&](int /*i*/) {
          blocking([&] {
            // The first calls last until the cap has been reached.
            for (++inside; inside < 32;) block_thread(1ms);
            block_thread(200us);
          });
          ++finished;
        });
        occupy_every_p();
      },
      {{"handoff.max_threads", "32"}});
  EXPECT_EQ(finished, count);
  EXPECT_EQ(stats.counters.at("threads_peak"), 32);
}

TEST_P(Handoff, ThreadsAreReusedAndEachCallReturnsOneWay) {
  constexpr int calls = 200;
  const auto counters = run([] {
                          for (int i = 0; i < calls; ++i) blocking([] { block_thread(100us); });
                        }).counters;
  EXPECT_LE(counters.at("threads_peak"), 3 * procs() + 4);
  EXPECT_EQ(counters.at("blocking_calls"), calls);
  EXPECT_EQ(
      counters.at("returns_own_p") + counters.at("returns_idle_p") + counters.at("returns_queued"),
      calls);
}

TEST_P(Handoff, ACallPassesOnItsResultAndExceptionAndCanWakeGs) {
  run([] {
    EXPECT_EQ(blocking([] { return blocking([] { return 7; }); }), 7);
    EXPECT_THROW(blocking([] { throw std::range_error("from the call"); }), std::range_error);
    EXPECT_THROW(blocking([] { yield(); }), std::logic_error);

    const Chan<int> reply;
    blocking([&] { submit([reply] { reply.send(3); }); });
    EXPECT_EQ(reply.recv(), 3);
  });
}

}  // namespace
}  // namespace gmplab::test
