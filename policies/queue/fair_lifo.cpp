// Depth first, but no G waits for ever. New Gs go on a P's stack, of which it runs the newest, as
// in Cilk. All others join a line. Now and then the oldest G of each has a turn out of order. A G
// that spawns many steps back now and then, so that they run while they are still in the cache.
//
// A woken G runs next, with one exception. If its waker is a leaf of a tree with a few siblings yet
// to run, it joins the line, whose newest G has a turn after those siblings. So a parent that
// collects their results wakes once, and not for each.
//
// A G that yields stays on its P if it can, but the Gs in the shared queue go first, as in Go.
//
// In fork-join the oldest G is the root of a large subtree, and each such turn leaves one more path
// of the tree half done. So a turn that makes the stack higher than ever doubles the wait for the
// next, and memory follows the tree's depth times the logarithm of its size.
//
// Wins in fork-join as `lifo` does, and where Gs yield, since they need no lock. Loses to Go's
// queues on how long a new G can wait: behind older Gs that keep forking, up to `longest_rest`
// rounds for each.

#include <algorithm>
#include <gmplab/policy/deque.hpp>
#include <gmplab/policy/interval.hpp>
#include <gmplab/policy/queue.hpp>
#include <utility>

namespace gmplab::policy {
namespace {

/// The values of `G::word`.
enum Lane : std::uint8_t { stack, line, neither };

class StackAndLine final : public LocalQueue {
 public:
  StackAndLine(int round, int longest_rest)
      : round_(round), longest_rest_(longest_rest), until_turn_(round) {}

  int push(std::span<G* const> gs) override {
    for (G* g : gs) push_one(*g);
    return static_cast<int>(gs.size());
  }

  bool push_one(G& g) override { return (g.word == stack ? stack_ : line_).push_one(g); }

  G* pop() override {
    if (--until_turn_ <= 0 || --until_deferred_ == 0) [[unlikely]] {
      return pop_out_of_order();
    }
    return pop_in_order();
  }

  int steal(std::span<G*> into) override {
    const int taken = stack_.steal(into);
    return taken > 0 ? taken : line_.steal(into);
  }

  int size() const override { return stack_.size() + line_.size(); }

  // The rest are for the owner's hooks.

  void note_turn_ended() { spawned_in_turn_ = 0; }
  /// Returns how many the running G has spawned in this turn.
  std::int64_t note_spawn() {
    if (until_deferred_ > 0) until_deferred_ = 1;  // This sibling is no leaf.
    return siblings_ = ++spawned_in_turn_;
  }
  /// True if the running G has spawned none, and has from 1 to `most` siblings on the stack. The
  /// newest G in the line then has a turn after them.
  bool defers_to_siblings(int most) {
    if (siblings_ <= 0 || siblings_ > most || spawned_in_turn_ > 0 || until_deferred_ > 0) {
      return false;
    }
    until_deferred_ = siblings_ + 1;
    return true;
  }
  void owe_shared_turns(int turns) { shared_turns_ = turns; }
  bool pays_shared_turn() {
    if (shared_turns_ == 0) return false;
    --shared_turns_;
    return true;
  }

 private:
  G* pop_in_order() {
    --siblings_;
    if (G* newest = stack_.pop()) return newest;
    siblings_ = until_deferred_ = stack_rests_ = highest_ = next_rest_ = 0;
    return line_.pop_oldest();
  }

  [[gnu::noinline]] G* pop_out_of_order() {
    if (until_turn_ <= 0) return pop_at_turn();
    G* const deferred = line_.pop();
    return deferred != nullptr ? deferred : pop_in_order();
  }

  /// Once a round. The lanes alternate, unless one is empty or resting.
  G* pop_at_turn() {
    until_turn_ = round_;
    const Lane last = std::exchange(served_, neither);
    charge_for_growth(last);
    for (const Lane lane : {last == line ? stack : line, last == line ? line : stack}) {
      if ((lane == stack ? stack_rests_ : line_rests_) > 0) continue;
      if (G* oldest = (lane == stack ? stack_ : line_).pop_oldest()) {
        served_ = lane;
        return oldest;
      }
    }
    return pop_in_order();
  }

  /// The line rests for as long as it takes to run the Gs that its last turn added.
  void charge_for_growth(Lane last) {
    const int height = stack_.size();
    const int growth = height - std::exchange(last_height_, height);
    line_rests_ = std::max(last == line ? (growth + round_ - 1) / round_ : line_rests_ - 1, 0);
    stack_rests_ = std::max(stack_rests_ - 1, 0);
    if (last != stack || height <= highest_) return;
    if (height - std::exchange(highest_, height) > strays) {
      stack_rests_ = std::exchange(next_rest_, std::min(2 * next_rest_ + 1, longest_rest_));
    }
  }

  /// Any turn buries the few Gs that were about to run, without opening a subtree.
  static constexpr int strays = 2;

  Deque stack_;
  Deque line_;
  int round_;
  int longest_rest_;

  // The owner's. Rests are counted in rounds, and the stack's start afresh once it is empty.
  int until_turn_;
  Lane served_ = neither;
  int last_height_ = 0;
  int highest_ = 0;
  int line_rests_ = 0;
  int stack_rests_ = 0;
  int next_rest_ = 0;
  int shared_turns_ = 0;
  std::int64_t spawned_in_turn_ = 0;
  // These two count pops down, and mean nothing from 0 on.
  std::int64_t siblings_ = 0;
  std::int64_t until_deferred_ = 0;
};

class FairLifo final : public QueuePolicy {
 public:
  explicit FairLifo(const Setup& setup)
      : global_interval_(setup.settings.count("global_interval")),
        round_(setup.settings.count("round")),
        longest_rest_(setup.settings.count("longest_rest")),
        batch_(setup.settings.count("batch")),
        burst_(setup.settings.count("burst")),
        siblings_(setup.settings.count("siblings")),
        queues_(setup.procs) {}

  std::unique_ptr<LocalQueue> make_local(int p) override {
    auto queue = std::make_unique<StackAndLine>(round_, longest_rest_);
    queues_[p] = queue.get();
    return queue;
  }

  Place place(const View& view, G& g, Reason reason) override {
    g.word = line;
    if (wants_another_p(view, g)) [[unlikely]] {
      return Place::inbox(g.wanted_p);
    }
    if (reason == Reason::spawned) g.word = stack;
    if (view.p() == none) return Place::shared();
    if (reason == Reason::spawned) {
      return queues_[view.p()]->note_spawn() < burst_ ? Place::local()
                                                      : Place::local().before_spawner();
    }
    if (reason == Reason::woken) {
      return queues_[view.p()]->defers_to_siblings(siblings_) ? Place::local() : Place::next();
    }
    if (reason == Reason::yielded) return place_yielded(view);
    return reason == Reason::stepped_back ? Place::local() : place_seldom(view, reason);
  }

  int overdue(const View& view, std::uint64_t tick) override {
    StackAndLine& queue = *queues_[view.p()];
    queue.note_turn_ended();
    return queue.pays_shared_turn() || global_interval_.divides(tick) ? 0 : none;
  }

  int batch(const View& view, int queued) override {
    return std::min(queued / view.procs() + 1, batch_);
  }

 private:
  /// Owed turns take the shared queue's lock for each G. So a G that is alone on its P goes behind
  /// them instead, and the P takes a batch.
  Place place_yielded(const View& view) {
    StackAndLine& queue = *queues_[view.p()];
    const int waiting = view.queued_shared(0);
    if (waiting > 0 && queue.size() == 0) return Place::shared();
    queue.owe_shared_turns(std::min(waiting, batch_));
    return Place::local();
  }

  /// A G that has piled up work here waits behind it. One that goes to the shared queue wakes a P.
  [[gnu::noinline]] Place place_seldom(const View& view, Reason reason) const {
    const bool stays = reason == Reason::preempted
                           ? view.queued(view.p()) > batch_
                           : reason == Reason::polled && view.idle_ps() == 0;
    return stays ? Place::local() : Place::shared();
  }

  Interval global_interval_;
  int round_;
  int longest_rest_;
  int batch_;
  std::int64_t burst_;
  int siblings_;
  std::vector<StackAndLine*> queues_;
};

const Register<FairLifo> registered(
    "fair-lifo", "depth first, with a turn now and then for the oldest G",
    {global_interval_parameter(),
     Parameter::integer("round", 59, 2, 1'000'000, "Gs", "how often an old G has a turn"),
     Parameter::integer("longest_rest", 1 << 18, 0, 1 << 29, "rounds",
                        "the longest that old Gs go without a turn while they keep forking"),
     Parameter::integer("batch", 128, 1, 1 << 15, "Gs",
                        "the most that a P takes from a shared queue"),
     Parameter::integer(
         "siblings", 16, 0, 1'000'000, "Gs",
         "a G that a leaf wakes lets up to this many of that leaf's siblings go first"),
     Parameter::integer("burst", 256, 1, 1'000'000'000, "Gs",
                        "after spawning this many in one turn, a G lets them run")});

}  // namespace
}  // namespace gmplab::policy
