#include <gtest/gtest.h>

#include <algorithm>
#include <cerrno>
#include <gmplab/random.hpp>
#include <set>
#include <vector>

#include "platform/sim/kernel/agenda.hpp"
#include "runtime/platform/sim/bare_machine.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;

const BareMachine ideal;
const BareMachine xeon_with_free_code{.name = "xeon-2s", .settings = {{"machine.code", "free"}}};

TEST(Agenda, AlwaysNamesTheEarliestEventAndThenTheLowestThread) {
  Random random(1);
  sim::Agenda agenda;
  std::vector<sim::Tick> times(100, sim::no_tick);
  sim::Tick now = sim::boot_tick;
  for (int round = 0; round < 5000; ++round) {
    // Every thousandth round, all events move further ahead than a node's word can tell.
    if (round % 1000 == 999) {
      now += Duration(24h).count();
      for (int thread = 0; thread < 100; ++thread) {
        if (times[thread] != sim::no_tick) agenda.set(thread, times[thread] = now + thread % 7);
      }
    }
    const int thread = random.below(std::min(100, 1 + round / 20));
    times[thread] = random.below(4) == 0 ? sim::no_tick : now + random.below(50) + 7;
    agenda.reserve(thread);
    agenda.set(thread, times[thread]);
    const auto earliest = std::ranges::min_element(times);
    ASSERT_EQ(agenda.first().time, *earliest);
    if (*earliest != sim::no_tick) {
      ASSERT_EQ(agenda.first().thread, earliest - times.begin());
    }
  }
}

TEST(Agenda, NamesASecondThreadOnlyIfThatHasAnEvent) {
  sim::Agenda agenda;
  agenda.reserve(5);
  agenda.set(3, sim::boot_tick + 10);
  agenda.set(5, sim::boot_tick + 30);
  agenda.set(2, sim::boot_tick + 20);
  EXPECT_EQ(agenda.begin(3), 2);
  agenda.set(2, sim::no_tick);
  EXPECT_EQ(agenda.begin(3), 5);
  agenda.set(5, sim::no_tick);
  EXPECT_EQ(agenda.begin(3), 0);
}

TEST(SimulatedKernel, IdleTimeIsFree) {
  auto counters = xeon_with_free_code.run([] {
    EXPECT_GE(time_of([] { platform::sleep(8760h); }), Duration(8760h).count());
    EXPECT_LT(platform::process_cpu_time(), 1ms);
  });
  EXPECT_LT(counters["machine_events"], 10U);
}

TEST(SimulatedKernel, ASleepEndsLateByTheSlackAndAnExactWaitDoesNot) {
  xeon_with_free_code.run([] {
    EXPECT_NEAR(time_of([] { platform::sleep(100us); }), 155'000, 1000);
    EXPECT_NEAR(time_of([] { platform::wait_until(Clock::now() + 100us, false); }), 105'000, 1000);
    // A busy-wait ends with two loads.
    EXPECT_NEAR(time_of([] { platform::wait_until(Clock::now() + 100us, true); }), 100'000, 2);
  });
}

TEST(SimulatedKernel, AWaitShorterThanTheCostOfItsTimerStillSleeps) {
  BareMachine{.settings = {{"machine.kernel.timer", "30us"}, {"machine.timer_slack", "50us"}}}.run(
      [] {
        const platform::Atomic<std::uint32_t> word{0};
        EXPECT_GE(time_of([&] { platform::futex_wait(word, 0, Clock::now() + 20us); }), 70'000);
        EXPECT_LT(time_of([&] { platform::futex_wait(word, 0, Clock::now()); }), 50'000);
      });
}

TEST(SimulatedKernel, ACpuThatHasLongBeenIdleIsSlowToWake) {
  const Overrides sleepy{{"machine.kernel.idle_after", "200us"},
                         {"machine.kernel.idle_exit", "30us"}};
  BareMachine{.settings = sleepy}.run([] {
    EXPECT_NEAR(time_of([] { platform::sleep(190us); }), 190'000, 10);
    EXPECT_NEAR(time_of([] { platform::sleep(210us); }), 240'000, 10);
  });
}

TEST(SimulatedKernel, AFutexWakesItsWaitersOneAtATimeInOrder) {
  xeon_with_free_code.run([] {
    Word word;
    std::vector<int> woken;
    Crew crew;
    for (int index = 0; index < 3; ++index) {
      crew.add({}, [&, index] {
        platform::futex_wait(word, 0);
        woken.push_back(index);
      });
    }
    constexpr double jitter = 0.2 * 200;
    for (std::size_t count = 0; count < 3; ++count) {
      platform::sleep(1ms);
      EXPECT_EQ(woken.size(), count);
      EXPECT_NEAR(time_of([&] { platform::futex_wake(word); }), 1700, jitter);
    }
    platform::sleep(1ms);
    EXPECT_EQ(woken, (std::vector{0, 1, 2}));
    EXPECT_NEAR(time_of([&] { platform::futex_wake(word); }), 200, jitter);
    EXPECT_LT(time_of([&] { platform::futex_wait(word, 1); }), 1000);
    EXPECT_NEAR(time_of([&] { platform::futex_wait(word, 0, Clock::now() + 1ms); }), 1.055e6, 1000);
  });
}

TEST(SimulatedKernel, ThreadsOnOneCpuTakeTurnsAndEachPaysOnlyForItsOwn) {
  ideal.run([] {
    const Time start = Clock::now();
    Crew crew;
    for (int index = 0; index < 3; ++index) {
      crew.add({1}, [start] {
        compute(30ms);
        EXPECT_NEAR(platform::thread_cpu_time().count(), 30e6, 100);
        EXPECT_NEAR((Clock::now() - start).count(), 87e6, 3.1e6);
      });
    }
  });
}

TEST(SimulatedKernel, NoCpuIdlesWhileAThreadThatMayUseItWaits) {
  ideal.run([] {
    const auto time = time_of([] {
      Crew crew;
      for (const auto length : {100ms, 1ms, 100ms, 1ms}) crew.add({1, 2}, [=] { compute(length); });
    });
    EXPECT_LT(time, 106e6);
    EXPECT_NEAR(platform::process_cpu_time().count(), 202e6, 1000);
  });
}

TEST(SimulatedKernel, ALightSleeperGoesAheadOfBusyThreadsWithoutStarvingEither) {
  ideal.run([] {
    const Time start = Clock::now();
    Crew crew;
    for (int index = 0; index < 2; ++index) {
      crew.add({1}, [start] {
        compute(30ms);
        EXPECT_GT(Clock::now() - start, 55ms);
      });
    }
    crew.add({1}, [] {
      for (int round = 0; round < 500; ++round) {
        EXPECT_LT(time_of([] { platform::sleep(100us); }), 101'000);
      }
    });
  });
}

TEST(SimulatedKernel, UnpinnedThreadsFillCoresBeforeSiblings) {
  for (const std::string policy : {"spread", "near"}) {
    BareMachine{.name = "xeon-2s", .settings = {{"machine.kernel.new_threads", policy}}}.run([&] {
      std::vector<int> cores{platform::current_cpu() % 64};
      Crew crew;
      for (int index = 1; index < 64; ++index) {
        crew.add({}, [&] {
          cores.push_back(platform::current_cpu() % 64);
          compute(10ms);
        });
      }
      compute(1ms);
      EXPECT_EQ(std::set(cores.begin(), cores.end()).size(), 64U);
      EXPECT_EQ(cores[1] / 32, policy == "spread" ? 1 : 0);
    });
  }
}

TEST(SimulatedKernel, ABindingMovesABusyThreadAndAnImpossibleOneIsRefused) {
  xeon_with_free_code.run([] {
    Crew crew;
    platform::Thread& thread = crew.add({3}, [] {
      EXPECT_EQ(platform::current_cpu(), 3);
      compute(2ms);
      EXPECT_EQ(platform::current_cpu(), 70);
      platform::bind({5000});
      EXPECT_EQ(platform::binding(), (CpuSet{70}));
    });
    platform::sleep(1ms);
    thread.bind({70});
  });
}

TEST(SimulatedKernel, AWriteInterruptsABurnAndEndsASpin) {
  auto counters = ideal.run([] {
    Word word;
    Crew crew;
    crew.add({1}, [&] { EXPECT_NEAR(platform::burn(10ms, word).count(), 7e6, 100); });
    crew.add({2}, [&] {
      EXPECT_FALSE(platform::spin_while(word, 0, Clock::now() + 1ms));
      EXPECT_TRUE(platform::spin_while(word, 0));
      EXPECT_NEAR(platform::thread_cpu_time().count(), 3e6, 100);
    });
    platform::sleep(1500us);
    word.store(0);
    platform::sleep(1500us);
    word.store(1, std::memory_order_relaxed);
  });
  EXPECT_LT(counters["machine_events"], 50U);
}

TEST(SimulatedKernel, InterruptsLengthenWorkButNotWhatIsLeftOfIt) {
  BareMachine{.settings = {{"machine.kernel.interrupts", "0.25"}}}.run([] {
    EXPECT_NEAR(time_of([] { compute(1ms); }), 1'250'000, 5);
    EXPECT_EQ(time_of([] { platform::charge(1ms); }), 1'250'000);

    Word stop;
    Crew crew;
    crew.add({1}, [&] { EXPECT_NEAR(platform::burn(1ms, stop).count(), 600'000, 20); });
    platform::sleep(500us);
    stop.store(1);
  });
}

TEST(SimulatedKernel, ASpinnerThatHasLostItsCpuStillSeesTheWrite) {
  ideal.run([] {
    Word word;
    Crew crew;
    crew.add({1}, [&] { EXPECT_TRUE(platform::spin_while(word, 0)); });
    crew.add({1}, [&] { word.store(1); });
  });
}

TEST(SimulatedKernel, EachThreadKeepsItsOwnWordErrnoAndException) {
  ideal.run([] {
    Crew crew;
    for (int index = 1; index <= 3; ++index) {
      crew.add({}, [index]() mutable {
        EXPECT_EQ(platform::thread_word(), nullptr);
        platform::set_thread_word(&index);
        try {
          throw std::runtime_error(std::to_string(index));
        } catch (...) {
          errno = index;
          platform::sleep(1ms);
          EXPECT_EQ(errno, index);
          try {
            throw;
          } catch (const std::runtime_error& error) {
            EXPECT_EQ(error.what(), std::to_string(index));
          }
        }
        EXPECT_EQ(platform::thread_word(), &index);
      });
    }
  });
  EXPECT_THROW(ideal.run([] { throw std::out_of_range("from main"); }), std::out_of_range);
}

TEST(SimulatedKernel, AThousandCpusRunAtOnceAndOutsideThreadsHaveOthers) {
  const auto machine = platform::Machine::open("ideal");
  machine->fit(1024);
  CpuSet cpus = machine->topology().cpu_set();
  const CpuSet outside = machine->reserve_outside(cpus, 1024, true, {});
  EXPECT_EQ(cpus.size(), 1024U);
  ASSERT_EQ(outside.size(), 1024U);
  EXPECT_EQ(outside.front(), 1024);
  const auto main = [&] {
    const auto time = time_of([&] {
      Crew crew;
      for (int index = 0; index < 1024; ++index) crew.add(cpus, [] { compute(1ms); });
      for (const int cpu : outside) crew.add({cpu}, [] { compute(1ms); });
    });
    EXPECT_LT(time, 1.01e6);
  };
  machine->execute(Settings(machine->parameters(), {}), 1, {main, {}, {}});
}

}  // namespace
}  // namespace gmplab::test
