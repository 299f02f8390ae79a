#pragma once

#include <gtest/gtest.h>

#include <gmplab/gmplab.hpp>
#include <limits>

// Every call that takes a duration or a time, given the extremes of std::chrono. For both machines.

namespace gmplab::test {

template <class Unit>
using TimeIn = std::chrono::time_point<Clock, Unit>;

/// For a root G. None of the waits may end.
template <class Unit>
void expect_endless_waits(Unit wait) {
  const TimeIn<Unit> time(wait);
  static Atomic<int> ended{0};  // It outlives the Gs that are left waiting.
  const auto count = [] { ended.fetch_add(1); };
  const auto start = [&](auto call) {
    go([=] {
      call();
      count();
    });
  };
  start([=] { sleep_for(wait); });
  start([=] { sleep_until(time); });
  start([=] { select(on_timeout(wait)); });
  start([=] { select(on_deadline(time)); });
  start([=] { work(wait); });
  const Timer after(wait, count);
  const Timer at(time, count);

  const std::chrono::milliseconds moment(3);
  const std::array timers = {ChanTimer(wait), ChanTimer(time), ChanTimer(moment),
                             ChanTimer(moment)};
  timers[2].reset(wait);
  timers[3].reset(time);
  const std::array tickers = {Ticker(wait), Ticker(moment)};
  tickers[1].reset(wait);
  sleep_for(2 * moment);
  for (const ChanTimer& timer : timers) EXPECT_FALSE(timer.try_recv());
  for (const Ticker& ticker : tickers) EXPECT_FALSE(ticker.try_recv());
  EXPECT_EQ(ended.load(), 0);

  const std::array ends = net::pipe().or_throw();
  ends[0].set_deadline(time);
  EXPECT_FALSE(ends[0].write("a").error);
}

/// For a root G. All the waits must end.
template <class Unit>
void expect_no_waits(Unit wait) {
  const TimeIn<Unit> time(wait);
  sleep_for(wait);
  sleep_until(time);
  work(wait);
  charge(wait);
  block_thread(wait);
  EXPECT_EQ(select(on_timeout(wait), on_default()), 0);
  EXPECT_EQ(select(on_deadline(time), on_default()), 0);
  EXPECT_TRUE(ChanTimer(wait).try_recv());
  EXPECT_TRUE(ChanTimer(time).try_recv());
  EXPECT_THROW(Ticker{wait}, std::invalid_argument);
  WaitGroup fired(2);
  const Timer after(wait, [&] { fired.done(); });
  const Timer at(time, [&] { fired.done(); });
  fired.wait();

  const std::array ends = net::pipe().or_throw();
  ends[0].set_deadline(time);
  EXPECT_EQ(ends[0].write("a").error, std::errc::timed_out);
}

inline void expect_every_call_to_saturate() {
  using Seconds = std::chrono::duration<double>;
  static constexpr double infinity = std::numeric_limits<double>::infinity();
  const Config config{.procs = 2};
  run(config, [] { expect_endless_waits(std::chrono::hours::max()); });
  run(config, [] { expect_endless_waits(Seconds(infinity)); });
  run(config, [] { expect_endless_waits(forever - Duration(1)); });
  run(config, [] { expect_no_waits(std::chrono::hours::min()); });
  run(config, [] { expect_no_waits(Seconds(-infinity)); });
}

}  // namespace gmplab::test
