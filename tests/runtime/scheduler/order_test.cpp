// On one P the order of Gs follows from the policies alone, so it can be pinned exactly.

#include <gmock/gmock.h>

#include <vector>

#include "runtime/holding.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using Order = std::vector<int>;

/// A busy host could stretch any G past its time slice, so there is none.
Stats on_one_p(const std::string& preset, const std::function<void()>& root, Overrides more = {}) {
  more.insert({"preempt", "none"});
  return run({.policy = preset, .procs = 1, .settings = more}, root);
}

Order spawn_order(const std::string& preset, int count, const Overrides& settings = {}) {
  Order order;
  on_one_p(
      preset, [&] { go_and_wait(count, [&](int i) { order.push_back(i); }); }, settings);
  return order;
}

/// The numbers of each closed range in turn.
Order ranges(std::initializer_list<std::pair<int, int>> bounds) {
  Order order;
  for (const auto& [first, last] : bounds) {
    for (int i = first; i <= last; ++i) order.push_back(i);
  }
  return order;
}

TEST(GmpOrder, TheNewestGRunsNextAndTheOthersInTurn) {
  EXPECT_THAT(spawn_order("gmp", 4), ElementsAre(3, 0, 1, 2));
  EXPECT_THAT(spawn_order("gmp", 4, {{"queue.next_slot", "false"}}), ElementsAre(0, 1, 2, 3));
}

TEST(GmpOrder, AWokenGTakesItsWakersNextSlot) {
  std::string order;
  on_one_p("gmp", [&] {
    const Chan<int> call;
    go([&] { order += call.recv() ? "woken " : ""; });
    yield();
    go([&] { order += "spawned "; });
    call.send(1);
    order += "waker ";
    yield();
  });
  EXPECT_EQ(order, "waker woken spawned ");
}

TEST(GmpOrder, TheRingAndTheNextSlotHold257) {
  EXPECT_EQ(spawn_order("gmp", 257), ranges({{256, 256}, {0, 255}}));
}

TEST(GmpOrder, AFullRingSends129ToTheGlobalQueue) {
  int kept = 0;
  const Stats stats = on_one_p("gmp", [&] {
    for (int i = 0; i < 258; ++i) go([] {});
    kept = backlog(0) - 1;
  });
  EXPECT_EQ(258 - kept, 129);
  EXPECT_EQ(stats.counters.at("overflows"), 1);
  // They are the older half, and then the G that the newest pushed out of the next slot.
  EXPECT_EQ(spawn_order("gmp", 258, {{"queue.global_interval", "1000"}}),
            ranges({{257, 257}, {128, 255}, {0, 127}, {256, 256}}));
}

TEST(GmpOrder, Every61stTickTakesOneGFromTheGlobalQueue) {
  // The root is tick 1, and G 257 shares its slice.
  EXPECT_EQ(
      spawn_order("gmp", 258),
      ranges(
          {{257, 257}, {128, 187}, {0, 0}, {188, 247}, {1, 1}, {248, 255}, {2, 127}, {256, 256}}));
}

TEST(GmpOrder, GsFromTheNextSlotDoNotAdvanceTheTick) {
  int rounds_before_global = 0;
  on_one_p("gmp", [&] {
    int rounds = 0;
    submit([&] { rounds_before_global = rounds; });
    for (; rounds < 200; ++rounds) go_and_wait(1, [](int /*i*/) {});
    yield();
  });
  EXPECT_EQ(rounds_before_global, 200);
}

TEST(GmpOrder, AnEmptyPTakesABatchOfAtMost128) {
  const auto first_batch = [](int queued) {
    int batch = 0;
    on_one_p("gmp", [&] {
      for (int i = 0; i < queued - 1; ++i) submit([&] { batch = std::max(batch, backlog(0)); });
      yield();
    });
    return batch;
  };
  EXPECT_EQ(first_batch(50), 50);
  EXPECT_EQ(first_batch(128), 128);
  EXPECT_EQ(first_batch(200), 128);
}

TEST(GmpOrder, AYieldGoesToTheGlobalQueue) {
  std::string order;
  const Stats stats = on_one_p("gmp", [&] {
    go([&] {
      // In the local queue, the root would be ahead of both of these.
      go([&] { order += "first "; });
      go([&] { order += "second "; });
    });
    yield();
    order += "root";
  });
  EXPECT_EQ(order, "second first root");
  EXPECT_EQ(stats.counters.at("found_shared"), 1);
}

TEST(GmpOrder, ClosingAChannelRunsTheOldestReceiverAndThenTheNewest) {
  Order order;
  on_one_p("gmp", [&] {
    const Chan<int> gate;
    for (int i = 0; i < 4; ++i) {
      go([&, i] { order.push_back(gate.recv().value_or(i)); });
      yield();
    }
    gate.close();
    yield();
  });
  EXPECT_THAT(order, ElementsAre(0, 3, 2, 1));
}

TEST(TextbookOrder, IsFirstInFirstOutAndKeepsTheGThatOverflows) {
  EXPECT_EQ(spawn_order("textbook", 256), ranges({{0, 255}}));
  // With no 61st tick, the older half waits until the ring is empty.
  EXPECT_EQ(spawn_order("textbook", 257), ranges({{128, 256}, {0, 127}}));
  EXPECT_EQ(on_one_p("textbook", [] { blocking([] {}); }).counters.at("handoffs"), 1);
}

TEST(BudgetOrder, GsTakeTurnsOfExactlyTheBudget) {
  std::string order;
  const Overrides budget = {{"preempt", "budget"}, {"preempt.checkpoints", "4"}};
  const auto take_turns = [&] {
    go_and_wait(2, [&](int i) {
      for (int step = 0; step < 8; ++step, checkpoint()) order += "ab"[i];
    });
  };
  on_one_p("global", take_turns, budget);
  EXPECT_EQ(order, "aaaabbbbaaaabbbb");
}

TEST(GmAndGlobal, AreBothOneFifo) {
  EXPECT_EQ(spawn_order("gm", 300), ranges({{0, 299}}));
  EXPECT_EQ(spawn_order("global", 300), ranges({{0, 299}}));
}

TEST(GmAndGlobal, OnlyGmAssignsAGToAWokenThreadAndOnlyGlobalSpins) {
  const auto counters = [](const std::string& preset) {
    return run({.policy = preset, .procs = 2}, occupy_every_p).counters;
  };
  const auto gm = counters("gm");
  EXPECT_GE(gm.at("found_assigned"), 2);  // The root, and its first child.
  EXPECT_EQ(gm.at("spins"), 0);
  const auto global = counters("global");
  EXPECT_EQ(global.at("found_assigned"), 0);
  EXPECT_GE(global.at("spins"), 1);
}

TEST(GmAndGlobal, OnlyGmGivesUpItsPOnEveryCall) {
  constexpr int calls = 1000;
  const auto make_short_calls = [] {
    for (int i = 0; i < calls; ++i) blocking([] {});
  };
  const auto gm = on_one_p("gm", make_short_calls).counters;
  EXPECT_EQ(gm.at("handoffs"), calls);
  EXPECT_EQ(gm.at("returns_own_p"), 0);
  const auto global = on_one_p("global", make_short_calls).counters;
  EXPECT_EQ(global.at("handoffs"), global.at("retakes"));
  EXPECT_EQ(global.at("returns_own_p"), calls - global.at("retakes"));
}

TEST(GmAndGlobal, OnlyGlobalHasATimeSlice) {
  const auto overtaken = [](const std::string& preset, Duration patience) {
    bool other_ran = false;
    run({.policy = preset, .procs = 1}, [&] {
      go([&] { other_ran = true; });
      for (const Time end = Clock::now() + patience; !other_ran && Clock::now() < end;) work(1ms);
    });
    return other_ran;
  };
  EXPECT_TRUE(overtaken("global", 60s));
  EXPECT_FALSE(overtaken("gm", 100ms));
}

}  // namespace
}  // namespace gmplab::test
