#include <gmock/gmock.h>

#include <thread>

#include "checker/scenarios/graph_model.hpp"
#include "checker/scenarios/tree.hpp"
#include "runtime/every_preset.hpp"
#include "runtime/holding.hpp"

namespace gmplab::test {
namespace {

using namespace check;
using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

/// Each cycle follows the last at once, and marks in small batches.
Overrides constant_collection() {
  return {{"gc.min_heap", "1KiB"}, {"gc.trigger", "0"}, {"gc.batch", "4"}};
}

/// Counts its own destruction.
struct Mortal {
  explicit Mortal(std::atomic<int>& ends) : ends(ends) {}
  ~Mortal() { ++ends; }
  void trace(const gc::Tracer& visit) const { visit(next); }

  std::atomic<int>& ends;
  gc::Ptr<Mortal> next;
};

class Collection : public EveryPreset {
 protected:
  static bool preempts() { return resolve(config()).settings.text("preempt") != "none"; }
};
GMPLAB_TEST_EVERY_PRESET(Collection);

TEST_P(Collection, AgreesWithAModelOfReachability) {
  GraphModel model;
  run([&] { model.exercise(Random(procs()), 12, scaled(1000)); }, constant_collection());
  EXPECT_GT(model.steps_while_marking, 0);
  EXPECT_GT(model.deadlines_checked, 0);
}

TEST_P(Collection, KeepsWhatTravelsInClosuresAndChannels) {
  run(
      [] {
        const Chan<gc::Root<Tree>> trees(8);
        const gc::Root<Tree> shared = gc::make<Tree>();
        go_and_wait(4, [&](int /*g*/) {
          for (int round = 0; round < scaled(200); ++round) {
            go([trees, tree = gc::make<Tree>(3)] { trees.send(tree); });
            shared->left = *trees.recv();  // Gs race on this.
            const gc::Root<Tree> latest = shared->left;
            yield();
            ASSERT_EQ(latest->size(), 7);
          }
        });
      },
      constant_collection());
}

TEST_P(Collection, StopsGsThatSpinAtCheckpoints) {
  // Without preemption, the collector needs one P that nobody spins on.
  const int spinners = preempts() ? 5 : procs() - 1;
  std::atomic<int> spinning = 0;
  const Stats stats = run([&] {
    for (int i = 0; i < spinners; ++i) {
      go([&] {
        for (++spinning;;) checkpoint();
      });
    }
    while (spinning < spinners) sleep_for(100us);
    gc::collect();
  });
  EXPECT_EQ(stats.distributions.at("gc_pause").count(), 2);
}

TEST_P(Collection, FinishesWhileThePsChangeAndAGRespawns) {
  const int rounds = scaled(procs() <= 2 ? 1000 : 100);
  std::atomic<Time> last_round = Clock::now();
  std::function<void()> respawn = [&] {
    yield();
    if (Clock::now() - last_round.load() > 30s) throw std::runtime_error("a G is starving");
    go(respawn);
  };
  Config racing = config();
  racing.most_procs = procs() + 1;
  const Stats stats = gmplab::run(racing, [&] {
    const gc::Root<Tree> tree = gc::make<Tree>(5);
    go(respawn);
    go_and_wait(2, [&](int g) {
      for (int round = 0; round < rounds; ++round) {
        g == 0 ? gc::collect() : set_procs(1 + round % most_procs());
        last_round = Clock::now();
        yield();
      }
    });
    EXPECT_EQ(tree->size(), 31);
  });
  EXPECT_EQ(stats.counters.at("gc_cycles"), rounds);
}

TEST(Allocation, AdvancesInEachOfThreeGsOnOneP) {
  for (const char* preset : {"gmp", "global", "numa", "textbook"}) {
    std::array<int, 3> made{};
    const auto has_advanced = [](int count) { return count >= 100; };
    const Stats stats = run({.policy = preset, .procs = 1, .settings = constant_collection()}, [&] {
      for (int& count : made) {
        go([&count] {
          for (;; ++count) gc::make<Tree>();
        });
      }
      for (int naps = 0; naps < 100 && !std::ranges::all_of(made, has_advanced); ++naps) {
        sleep_for(10ms);
      }
    });
    EXPECT_TRUE(std::ranges::all_of(made, has_advanced)) << preset;
    EXPECT_GT(stats.counters.at("gc_cycles"), 3) << preset;
  }
}

TEST(Allocation, GivesBackThePlaceOfAnObjectWhoseConstructorThrows) {
  struct Stillborn : Mortal {
    explicit Stillborn(std::atomic<int>& ends) : Mortal(ends) {
      next = gc::make<Mortal>(ends);
      throw std::runtime_error("no");
    }
  };
  std::atomic<int> ends = 0;
  run({.procs = 1}, [&] {
    EXPECT_THROW(gc::make<Stillborn>(ends), std::runtime_error);
    gc::collect();
    EXPECT_EQ(ends, 2);
  });
  EXPECT_EQ(ends, 2);
}

TEST(Allocation, RefusesPointersThatItCouldNotTrace) {
  struct Untraced {
    gc::Ptr<Tree> tree;
  };
  run({.procs = 1}, [] {
    EXPECT_THAT([] { gc::make<Untraced>(); }, ThrowsMessage<std::logic_error>(HasSubstr("trace")));
    EXPECT_THAT([] { gc::make<std::vector<gc::Ptr<Tree>>>(2); },
                ThrowsMessage<std::logic_error>(HasSubstr("use a gc::Root")));
    EXPECT_THROW(gc::Ptr<Tree>(), std::logic_error);
    const gc::Root<Tree> tree = gc::make<Tree>();
    blocking([&] { EXPECT_THROW(tree->left = tree, std::logic_error); });
  });
  EXPECT_THROW(gc::make<int>(), std::logic_error);
}

TEST(AllocationDeathTest, ReportsACycleThatMeetsAConstructor) {
  struct Impatient {
    Impatient() { gc::collect(); }
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(run({.procs = 1}, [] { gc::make<Impatient>(); }), "has passed a checkpoint");
}

TEST(Roots, KeepTheWholeObjectThatTheyPointInto) {
  std::atomic<int> ends = 0;
  struct Largest : std::array<char, gc::max_object_size - sizeof(Mortal)>, Mortal {
    using Mortal::Mortal;
  };
  run({.procs = 1}, [&] {
    gc::Root<const Mortal> base = gc::make<Largest>(ends);
    gc::collect();
    EXPECT_EQ(ends, 0);
    EXPECT_EQ(gc::status().live_bytes, gc::max_object_size);
    base.reset();
    gc::collect();
    EXPECT_EQ(ends, 1);
  });
}

TEST(Roots, CanBeCopiedAndDroppedByAForeignThreadAsTheRunEnds) {
  std::atomic<int> ends = 0;
  std::atomic<bool> over = false;
  std::thread foreign;
  run({.procs = 2}, [&] {
    foreign = std::thread([&, root = gc::make<Mortal>(ends)]() mutable {
      for (; !over; std::this_thread::yield()) root = gc::Root<Mortal>(root);
    });
    for (int cycle = 0; cycle < 20; ++cycle) gc::collect();
    EXPECT_EQ(ends, 0);
  });
  over = true;
  foreign.join();
  EXPECT_EQ(ends, 1);
}

TEST(Roots, DoNoHarmOnceTheirRunHasFreedTheHeap) {
  std::atomic<int> ends = 0;
  gc::Root<Mortal> survivor;
  const Stats stats = run({.procs = 1}, [&] {
    survivor = gc::make<Mortal>(ends);
    gc::add_finalizer(survivor, [](const gc::Root<Mortal>&) { ADD_FAILURE(); });
    go([parked = gc::make<Mortal>(ends)] { sleep_until(never); });
    gc::collect();
    go([never_started = gc::make<Mortal>(ends)] {});
  });
  EXPECT_EQ(ends, 3);
  EXPECT_EQ(stats.counters.at("gc_objects_freed"), 0);
  EXPECT_FALSE(survivor);
  run({.procs = 1}, [&] {
    const gc::Root<Mortal> fresh = gc::make<Mortal>(ends);
    fresh->next = gc::Root<Mortal>(survivor);
    survivor.reset();
    gc::collect();
    EXPECT_FALSE(fresh->next);
    EXPECT_EQ(ends, 3);
  });
}

TEST(Finalizers, RunOnceOnOneGForACycleAndCanKeepItAlive) {
  std::atomic<int> ends = 0;
  const Stats stats = run({.procs = 2}, [&] {
    const Chan<std::pair<gc::Root<Mortal>, std::uint64_t>> finalized(4);
    {
      const gc::Root<Mortal> one = gc::make<Mortal>(ends);
      const gc::Root<Mortal> other = gc::make<Mortal>(ends);
      one->next = other;
      other->next = one;
      for (const auto& object : {one, other}) {
        gc::add_finalizer(object, [finalized](gc::Root<Mortal> unreachable) {
          finalized.send({std::move(unreachable), current_g_id()});
        });
      }
    }
    gc::collect();
    auto [kept, g] = *finalized.recv();
    EXPECT_EQ(finalized.recv()->second, g);
    EXPECT_NE(g, current_g_id());
    gc::collect();
    EXPECT_EQ(ends, 0);
    EXPECT_EQ(kept->next->next.get(), kept.get());
    kept.reset();
    gc::collect();
    EXPECT_EQ(ends, 2);
  });
  EXPECT_EQ(stats.counters.at("gc_finalizers"), 2);
  EXPECT_EQ(stats.counters.at("finalizer_wakes"), 1);
}

TEST(CollectorsGs, AreNeitherInADeadlockReportNorAbandoned) {
  const auto use_every_kind = [] {
    gc::add_finalizer(gc::make<int>(), [](const gc::Root<int>&) {});
    gc::collect();
    sleep_for(1ms);
  };
  EXPECT_EQ(run({.procs = 1}, use_every_kind).counters.at("abandoned"), 0);
  EXPECT_THAT(
      [&] {
        run({.procs = 1, .settings = {{"stall.deadlock", "5ms"}}}, [&] {
          use_every_kind();
          Chan<int>().recv();
        });
      },
      ThrowsMessage<Deadlock>(AllOf(HasSubstr("to receive"), Not(HasSubstr("runtime/gc/cycle")),
                                    Not(HasSubstr("for the collector")))));
}

TEST(CollectorsGs, DoNotExistInARunWithoutManagedObjects) {
  const Stats stats = run({.procs = 1}, [] { EXPECT_EQ(gc::status().cycles, 0); });
  EXPECT_FALSE(stats.counters.contains("gc_cycles"));
}

}  // namespace
}  // namespace gmplab::test
