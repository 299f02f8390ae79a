// The time of code that declares none. It depends on the compiler, so these test only proportions.

#include <gmock/gmock.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstring>
#include <future>
#include <gmplab/gmplab.hpp>
#include <latch>
#include <list>
#include <numeric>
#include <set>
#include <thread>

#include "platform/sim/model/predictor.hpp"
#include "runtime/platform/sim/bare_machine.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Gt;
using testing::Lt;

const BareMachine xeon{.name = "xeon-2s"};

void count_to(int rounds) {
  for (int i = 0; i < rounds; ++i) asm volatile("" : "+r"(i));
}

double ratio(std::int64_t time, std::int64_t other) {
  return static_cast<double>(time) / static_cast<double>(other);
}

TEST(ExecutedCode, TakesTimeInProportionExceptOnTheIdealMachine) {
  xeon.run([] {
    const std::int64_t time = time_of([] { count_to(100'000); });
    EXPECT_THAT(time, AllOf(Gt(10'000), Lt(200'000)));
    EXPECT_NEAR(ratio(time_of([] { count_to(400'000); }), time), 4, 0.1);
  });
  BareMachine().run([] { EXPECT_EQ(time_of([] { count_to(100'000); }), 0); });
}

TEST(ExecutedCode, ADeclaredTimeIsAddedOrTakesThePlaceOfTheEstimate) {
  xeon.run([] {
    const auto compute = [] { count_to(100'000); };
    const std::int64_t estimate = time_of(compute);
    EXPECT_NEAR(time_of([&] { compute(), charge(7us); }), estimate + 7'000, 200);
    EXPECT_NEAR(time_of([&] { charge(7us, compute); }), 7'000, 200);
  });
}

TEST(ExecutedCode, BranchesThatCannotBeForeseenCostMore) {
  xeon.run([] {
    Random random(1);
    std::vector<int> coins(20'000);
    for (int& coin : coins) coin = random.below(2);
    const auto toss = [&] {
      for (const int coin : coins) {
        if (coin != 0) asm volatile("");
      }
    };
    const std::int64_t shuffled = time_of(toss);
    std::ranges::sort(coins);
    EXPECT_THAT(ratio(shuffled, time_of(toss)), AllOf(Gt(2), Lt(10)));
  });
}

TEST(ExecutedCode, WhetherALoopsEndIsForeseenDoesNotDependOnWhatRanBefore) {
  for (int rounds = 8; rounds <= 20; ++rounds) {
    std::set<bool> foreseen;
    for (std::uintptr_t blocks_before = 0; blocks_before < 32; ++blocks_before) {
      sim::Predictor predictor;
      for (std::uintptr_t block = 0; block < blocks_before; ++block)
        predictor.misses(8 * block + 64);
      int misses = 0;
      for (int loop = 0; loop < 100; ++loop) {
        misses += predictor.misses(0) ? 1 : 0;
        for (int round = 0; round < rounds; ++round) misses += predictor.misses(8) ? 1 : 0;
      }
      foreseen.insert(misses < 80);
    }
    EXPECT_THAT(foreseen, testing::ElementsAre(rounds <= 16)) << rounds;
  }
}

TEST(ExecutedCode, TheBlocksOfALongLoopDoNotDisturbEachOthersGuesses) {
  for (const int random_blocks_before : {0, 300'000}) {
    int disturbed = 0;
    for (std::uintptr_t blocks = 300; blocks < 340; ++blocks) {
      sim::Predictor predictor;
      Random random(blocks);
      for (int i = 0; i < random_blocks_before; ++i) predictor.misses(8 * random.below(400));
      int misses = 0;
      for (int round = 0; round < 4; ++round) {
        misses = 0;
        for (std::uintptr_t at = 0; at < blocks; ++at) misses += predictor.misses(8 * at) ? 1 : 0;
      }
      disturbed += misses > 0 ? 1 : 0;
    }
    EXPECT_LE(disturbed, 1) << random_blocks_before;
  }
}

TEST(ExecutedCode, AChainOfPointersPaysForEachCacheThatItOutgrows) {
  const auto step_time = [](std::size_t bytes) {
    struct alignas(platform::cache_line) Node {
      Node* next;
    };
    double time = 0;
    const Overrides caches{{"machine.memory.private_cache", "256KiB"},
                           {"machine.memory.shared_cache", "1MiB"}};
    BareMachine{.name = "xeon-2s", .settings = caches}.run([&] {
      Random random(1);
      std::vector<Node> nodes(bytes / sizeof(Node));
      for (int i = 0; i < std::ssize(nodes); ++i) {
        nodes[i].next = &nodes[i];
        if (i > 0) std::swap(nodes[i].next, nodes[random.below(i)].next);
      }
      const auto lap = [&] {
        for (Node* node = nodes[0].next; node != nodes.data(); node = node->next) asm volatile("");
      };
      lap();
      time = ratio(time_of(lap), std::ssize(nodes));
    });
    return time;
  };
  EXPECT_LT(step_time(16 << 10), 2);
  EXPECT_NEAR(step_time(128 << 10), 4, 2);
  EXPECT_NEAR(step_time(512 << 10), 25, 5);
  EXPECT_NEAR(step_time(4 << 20), 90, 15);
}

TEST(ExecutedCode, LibraryCallsCostByTheirSize) {
  xeon.run([] {
    std::vector<char> from(1 << 18);
    std::vector<char> to(from.size());
    const auto copy = [&](std::size_t bytes) {
      asm volatile("" : "+r"(bytes));
      return time_of([&] { std::memcpy(to.data(), from.data(), bytes); });
    };
    EXPECT_THAT(ratio(copy(from.size()), copy(from.size() / 4)), AllOf(Gt(3), Lt(6)));
    const auto allocate = [] {
      const auto object = std::make_unique<int>();
      asm volatile("" : : "r"(object.get()));
    };
    allocate();
    EXPECT_GE(time_of(allocate), 16);
  });
}

/// The time for two threads to count, each in a `Count` of its own.
template <class Count>
std::int64_t time_of_counting(int words_apart) {
  std::int64_t time = 0;
  xeon.run([&] {
    struct alignas(platform::cache_line) Counts {
      std::array<Count, 32> words{};
    };
    const auto counts = std::make_unique<Counts>();
    const Time start = Clock::now() + 1ms;
    Crew crew;
    for (const int cpu : {1, 2}) {
      crew.add({cpu}, [&, cpu] {
        Count& own = counts->words.at((cpu - 1) * words_apart);
        platform::wait_until(start, true);
        time = time_of([&] {
          for (int i = 0; i < 20'000; ++i) {
            if constexpr (std::is_volatile_v<Count>) {
              own = own + 1;
            } else {
              own.fetch_add(1);
            }
          }
        });
      });
    }
  });
  return time;
}

TEST(ExecutedCode, PlainDataAndBothKindsOfAtomicSufferFromFalseSharing) {
  using Plain = volatile std::uint64_t;
  using Standard = std::atomic<std::uint64_t>;
  EXPECT_GT(ratio(time_of_counting<Plain>(1), time_of_counting<Plain>(16)), 1.5);
  EXPECT_GT(ratio(time_of_counting<Standard>(1), time_of_counting<Standard>(16)), 2);
  EXPECT_NEAR(ratio(time_of_counting<Standard>(1), time_of_counting<Atomic<std::uint64_t>>(1)), 1,
              0.1);
}

TEST(ExecutedCode, AThreadThatSpinsInPlainCodeLetsOthersRun) {
  xeon.run([] {
    volatile bool done = false;
    Crew crew;
    crew.add({1}, [&] { done = true; });
    while (!done) continue;
    EXPECT_LT(Clock::now().time_since_epoch(), 1s + 1ms);
  });
}

TEST(ExecutedCode, ARunDoesNotDependOnWhatTheProcessHasAllocated) {
  const auto counters = [] {
    std::vector<int> before_the_run(50'000, 1);
    std::array<int, 5> on_this_stack{};
    return run({.procs = 4, .machine = "xeon-2s"},
               [&] {
                 const Chan<std::string> words(3);
                 for (int g = 0; g < 5; ++g) {
                   go([&, g] {
                     on_this_stack.at(g) =
                         std::reduce(before_the_run.begin(), before_the_run.end());
                     try {
                       throw std::runtime_error("thrown");
                     } catch (const std::exception& error) {
                       words.send(std::string(40 * g, 'x') + error.what());
                     }
                   });
                 }
                 for (int g = 0; g < 5; ++g) words.recv();
               })
        .counters;
  };
  counters();  // The first run in a process also initialises static variables.
  const auto first = counters();
  std::vector<std::string> litter;
  for (int shift = 1; shift <= 8; ++shift) {
    litter.emplace_back(1'000 * shift + 24, 'x');
    asm volatile("" : : "r"(__builtin_alloca(16)));
    for (const auto& [name, count] : counters()) EXPECT_EQ(count, first.at(name)) << name;
  }
}

TEST(ExecutedCode, ARunDoesNotDependOnTheAlignmentOfTheCallersStack) {
  const auto wall = []() __attribute__((noinline)) {
    std::array<volatile int, 64> on_this_stack{};
    const auto walk = [&] {
      for (std::size_t i = 0; i < on_this_stack.size(); i += 8)
        on_this_stack[i] = on_this_stack[i] + 1;
    };
    return run({.procs = 1, .machine = "xeon-2s"}, walk).wall;
  };
  wall();
  const Duration first = wall();
  for (int shift = 1; shift <= 4; ++shift) {
    asm volatile("" : : "r"(__builtin_alloca(1)));
    EXPECT_EQ(wall(), first);
  }
}

TEST(ExecutedCode, SeedsShiftObjectsWithinTheirLinesEvenAfterAnAlignedOne) {
  std::set<std::uintptr_t> offsets;
  for (std::uint64_t seed = 1; seed <= 30; ++seed) {
    BareMachine{.name = "xeon-2s", .seed = seed}.run([&] {
      const auto aligned = std::make_unique<Word>();
      const auto small = std::make_unique<std::array<char, 200>>();
      asm volatile("" : : "r"(aligned.get()) : "memory");
      offsets.insert(reinterpret_cast<std::uintptr_t>(small.get()) % platform::cache_line);
    });
  }
  EXPECT_THAT(offsets, testing::ElementsAre(0, 16, 32, 48));
}

TEST(ExecutedCode, ObjectsOutliveTheRunThatMadeThem) {
  std::vector<std::string> kept;
  for (int round = 0; round < 3; ++round) {
    xeon.run([&] {
      if (!kept.empty()) kept.erase(kept.begin());
      for (const int size : {20, 2'000, 200'000}) kept.emplace_back(size, 'a' + round);
    });
  }
  EXPECT_EQ(kept.front(), std::string(200'000, 'a'));
  EXPECT_EQ(kept.back(), std::string(200'000, 'c'));
}

/// The times of a first and a second pass that writes a word of every line.
std::pair<double, double> two_passes(volatile char* bytes, std::size_t size) {
  const auto pass = [&] {
    for (std::size_t at = 0; at < size; at += platform::cache_line) bytes[at] = 1;
  };
  const auto first = static_cast<double>(time_of(pass));
  return {first, time_of(pass)};
}

TEST(ExecutedCode, AnArrayCostsAlikeWhereverItComesFrom) {
  constexpr std::size_t size = 8 << 20;
  xeon.run([] {
    const auto usual = two_passes(std::make_unique_for_overwrite<char[]>(size).get(), size);
    void* const block = std::malloc(size);
    const auto from_malloc = two_passes(static_cast<char*>(block), size);
    std::free(block);
    EXPECT_NEAR(from_malloc.first / usual.first, 1, 0.1);
    EXPECT_NEAR(from_malloc.second / usual.second, 1, 0.1);
    static char fixed[size];
    EXPECT_NEAR(two_passes(fixed, size).second / usual.second, 1, 0.1);
  });
}

TEST(ExecutedCode, DataFromBeforeTheRunComesFromMemory) {
  const std::list<int> numbers(1000, 1);
  xeon.run([&] {
    const auto add_up = [&] { EXPECT_EQ(std::reduce(numbers.begin(), numbers.end()), 1000); };
    EXPECT_GT(time_of(add_up), 1000 * 90);
    EXPECT_LT(time_of(add_up), 1000 * 10);
  });
}

TEST(ExecutedCode, ClearingAFixedSizeIsCharged) {
  xeon.run([] {
    static std::array<char, 4096> bytes;
    const auto clear = [] {
      std::memset(bytes.data(), 0, bytes.size());
      asm volatile("" : : "r"(bytes.data()) : "memory");
    };
    clear();
    EXPECT_GT(time_of(clear), 10);
  });
}

/// Runs `body(number)` many times on each of four threads.
void on_four_threads(const std::function<void(int)>& body) {
  xeon.run([&] {
    Crew crew;
    for (int number = 1; number <= 4; ++number) {
      crew.add({number}, [&, number] {
        for (int round = 0; round < 100; ++round) {
          body(number);
          platform::yield_thread();
        }
      });
    }
  });
}

TEST(ExecutedCode, AThreadLocalKeepsItsValueBetweenPlatformCalls) {
  static thread_local volatile int own = 0;
  on_four_threads([](int number) {
    own = number;
    count_to(10'000);
    EXPECT_EQ(own, number);
  });
}

TEST(ExecutedCode, ARecursiveMutexLetsOneThreadIn) {
  std::recursive_mutex mutex;
  volatile int inside = 0;
  int refused = 0;
  on_four_threads([&](int number) {
    const std::unique_lock held(mutex, std::try_to_lock);
    refused += held ? 0 : 1;
    if (!held) return;
    const std::lock_guard again(mutex);
    inside = number;
    count_to(10'000);
    EXPECT_EQ(inside, number);
  });
  EXPECT_GT(refused, 0);
}

TEST(ExecutedCode, WideAtomicsAndSharedPointersWork) {
  struct alignas(16) Pair {
    std::int64_t up, down;
  };
  std::atomic<Pair> pair{{0, 0}};
  auto shared = std::make_shared<int>(0);
  on_four_threads([&](int number) {
    Pair seen = pair.load();
    while (!pair.compare_exchange_weak(seen, {seen.up + 1, seen.down - 1})) continue;
    std::atomic_store(&shared, std::make_shared<int>(number));
    EXPECT_GT(*std::atomic_load(&shared), 0);
  });
  EXPECT_EQ(pair.load().up, 400);
  EXPECT_EQ(pair.load().down, -400);
}

void expect_refused(const std::string& name, void (*program)()) {
  for (const char* machine : {"ideal", "xeon-2s"}) {
    EXPECT_THAT([&] { BareMachine{.name = machine}.run(program); },
                testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr(name)));
  }
}

template <class Mutex>
void lock_in_two_threads() {
  Mutex mutex;
  const std::lock_guard held(mutex);
  Crew().add({1}, [&] { mutex.lock(); });
}

TEST(RealWaits, AreRefusedByName) {
  expect_refused("std::shared_mutex", lock_in_two_threads<std::shared_mutex>);
  expect_refused("std::thread", [] { std::thread([] {}).join(); });
  expect_refused("sleep_for", [] { std::this_thread::sleep_for(1ms); });
  expect_refused("poll", [] { poll(nullptr, 0, 1); });
  expect_refused("std::latch", [] { std::latch(1).wait(); });
  expect_refused("std::future", [] {
    std::promise<int> promise;
    promise.get_future().wait();
  });
  expect_refused("std::condition_variable", [] {
    std::mutex mutex;
    std::unique_lock held(mutex);
    std::condition_variable().wait(held);
  });
  expect_refused("static variable", [] {
    std::once_flag once;
    const auto initialise = [&] { std::call_once(once, [] { platform::sleep(1ms); }); };
    Crew crew;
    crew.add({1}, initialise);
    initialise();
  });
}

template <class Mutex>
void take_turns_at() {
  Mutex mutex;
  int inside = 0;
  int turns = 0;
  on_four_threads([&](int /*number*/) {
    const std::lock_guard held(mutex);
    EXPECT_EQ(++inside, 1);
    platform::sleep(1ms);
    --inside;
    ++turns;
  });
  EXPECT_EQ(turns, 400);
}

TEST(RealWaits, AMutexThatIsHeldIsWaitedFor) {
  take_turns_at<std::mutex>();
  take_turns_at<std::recursive_mutex>();
}

TEST(RealWaits, APipeIsReadUntilThatWouldWait) {
  static std::array<int, 2> ends;
  static char byte;
  ASSERT_EQ(pipe(ends.data()), 0);
  ASSERT_EQ(write(ends[1], "x", 1), 1);
  xeon.run([] { EXPECT_EQ(read(ends[0], &byte, 1), 1); });
  EXPECT_EQ(byte, 'x');
  expect_refused("real pipe", [] { EXPECT_EQ(read(ends[0], &byte, 1), 1); });
  for (const int end : ends) close(end);
}

TEST(RealWaits, AMutexThatIsFreeCostsItsTwoUpdates) {
  xeon.run([] {
    std::mutex mutex;
    EXPECT_GE(time_of([&] { const std::lock_guard held(mutex); }), 12);
  });
}

}  // namespace
}  // namespace gmplab::test
