#pragma once

#include <array>
#include <atomic>
#include <gmplab/gc.hpp>
#include <gmplab/gmplab.hpp>
#include <memory>
#include <mutex>
#include <vector>

#include "checker/scenarios/interleaving.hpp"

namespace gmplab::check {

/// A graph on the managed heap, and a plain copy of it that says what is reachable. Gs change both
/// under one lock, which the collector knows nothing of. Whatever disagrees throws.
class GraphModel {
 public:
  /// Mutates the graph from `gs` Gs while another collects without pause, and then drops it all.
  void exercise(Random random, int gs, int steps_each) {
    Atomic<int> mutating{gs};
    WaitGroup running(gs + 1);
    go([&] {
      // Bounded, since a queue policy may keep the others waiting for as long as this G goes on.
      for (int left = 8 * gs * steps_each; left > 0 && mutating.load() > 0; --left) {
        gc::collect();
        audit();
        yield();
      }
      running.done();
    });
    for (int g = 0; g < gs; ++g) {
      go([&, own = Random(random.next())]() mutable {
        for (int step = 0; step < steps_each; ++step) mutate(own);
        mutating.fetch_sub(1);
        running.done();
      });
    }
    running.wait();
    drop_all();
  }

  // For tests, which check by these that the exercise reached the interesting states.
  int steps_while_marking = 0;
  int deadlines_checked = 0;

 private:
  static constexpr int degree = 2;
  static constexpr int root_count = 4;

  using DestructorCalls = std::shared_ptr<std::atomic<int>>;
  struct Node {
    explicit Node(DestructorCalls destroyed) : destroyed(std::move(destroyed)) {}
    ~Node() { ++*destroyed; }
    void trace(const gc::Tracer& visit) const { visit(edges[0], edges[1]); }

    DestructorCalls destroyed;
    std::array<gc::Ptr<Node>, degree> edges;
  };
  struct Twin {
    Node* node;
    DestructorCalls destroyed;
    std::array<int, degree> edges{none, none};
    bool awaits_finalizer = false;
    /// The cycles that had ended when it was first seen to be garbage.
    std::int64_t garbage_since = none;
  };

  Node* node(int id) const { return id == none ? nullptr : twins_[id].node; }

  void require_intact(int id) const {
    require(*twins_[id].destroyed == 0, "a reachable object was freed");
    for (int edge = 0; edge < degree; ++edge) {
      require(node(id)->edges[edge].get() == node(twins_[id].edges[edge]), "an edge has changed");
    }
  }

  /// Some reachable node, if the root that it tries has one.
  int wander(Random& random) const {
    int at = root_ids_[random.below(root_count)];
    for (int hops = random.below(10); at != none; --hops) {
      require_intact(at);
      const int next = twins_[at].edges[random.below(degree)];
      if (hops == 0 || next == none) break;
      at = next;
    }
    return at;
  }

  void link(int from, int edge, int to) {
    twins_[from].node->edges[edge] = node(to);
    twins_[from].edges[edge] = to;
  }
  void set_root(int index, int to) {
    roots_[index] = gc::Root<Node>(node(to));
    root_ids_[index] = to;
  }

  void mutate(Random& random) {
    random.below(4) == 0 ? yield() : checkpoint();
    const int dice = random.below(100);
    const bool adds = dice < 35;
    const DestructorCalls destroyed = std::make_shared<std::atomic<int>>();
    const gc::Root<Node> made = adds ? gc::make<Node>(destroyed) : gc::Root<Node>();

    const std::lock_guard held(lock_);
    steps_while_marking += gc::status().marking ? 1 : 0;
    const int a = wander(random);
    const int b = wander(random);
    const int edge = random.below(degree);
    const int root = random.below(root_count);
    if (adds) {
      const int id = add(made, destroyed, /*with_finalizer=*/dice < 3);
      link(id, random.below(degree), a != none ? twins_[a].edges[edge] : root_ids_[root]);
      return a != none ? link(a, edge, id) : set_root(root, id);
    }
    if (a == none || b == none) return;
    // A swap can hide an object: its only pointer moves to a node that is already marked.
    const int old = twins_[a].edges[edge];
    if (dice < 75) {
      const int other = random.below(degree);
      link(a, edge, twins_[b].edges[other]);
      link(b, other, old);
    } else if (dice < 90) {
      if (old == none) return;
      link(a, edge, root_ids_[root]);
      set_root(root, old);
    } else {
      link(a, edge, dice < 98 ? b : none);
    }
  }

  int add(const gc::Root<Node>& made, const DestructorCalls& destroyed, bool with_finalizer) {
    const int id = static_cast<int>(twins_.size());
    twins_.push_back(
        {.node = made.get(), .destroyed = destroyed, .awaits_finalizer = with_finalizer});
    if (with_finalizer) {
      finalizing_.add();
      gc::add_finalizer(made, [this, id](const gc::Root<Node>& object) { finalize(id, object); });
    }
    return id;
  }

  void finalize(int id, const gc::Root<Node>& object) {
    std::unique_lock held(lock_);
    require(object.get() == node(id), "a finalizer was given another object");
    require_intact(id);
    require(!reachable(/*from_finalizers=*/false)[id], "a reachable object was finalized");
    require(std::exchange(twins_[id].awaits_finalizer, false), "a finalizer ran twice");
    held.unlock();
    finalizing_.done();
  }

  std::vector<bool> reachable(bool from_finalizers) const {
    std::vector<int> open(root_ids_.begin(), root_ids_.end());
    for (int id = 0; from_finalizers && id < std::ssize(twins_); ++id) {
      if (twins_[id].awaits_finalizer) open.push_back(id);
    }
    std::vector<bool> seen(twins_.size());
    while (!open.empty()) {
      const int id = open.back();
      open.pop_back();
      if (id == none || seen[id]) continue;
      seen[id] = true;
      open.insert(open.end(), twins_[id].edges.begin(), twins_[id].edges.end());
    }
    return seen;
  }

  /// Garbage must be found by the cycle that is marking or the next, and be swept before a third.
  void audit() {
    const std::lock_guard held(lock_);
    const gc::Status status = gc::status();
    const auto ended = static_cast<std::int64_t>(status.cycles);
    const std::vector<bool> needed = reachable(/*from_finalizers=*/true);
    for (int id = 0; id < std::ssize(twins_); ++id) {
      Twin& twin = twins_[id];
      if (needed[id]) {
        require_intact(id);
      } else if (twin.garbage_since == none) {
        twin.garbage_since = ended;
      } else if (ended + (status.marking ? 1 : 0) > twin.garbage_since + 2) {
        require(*twin.destroyed == 1, "garbage has outlived two cycles");
        ++deadlines_checked;
      }
    }
  }

  /// A queued finalizer keeps alive what it can reach, which would delay the finalizers of those.
  static void empty_finalizer_queue() {
    const Chan<bool> last(1);
    gc::add_finalizer(gc::make<int>(), [last](const gc::Root<int>&) { last.send(true); });
    gc::collect();
    last.recv();
  }

  void drop_all() {
    empty_finalizer_queue();
    audit();
    {
      const std::lock_guard held(lock_);
      for (int root = 0; root < root_count; ++root) set_root(root, none);
    }
    gc::collect();
    finalizing_.wait();
    gc::collect();
    for (const Twin& twin : twins_)
      require(*twin.destroyed == 1, "garbage was not freed exactly once");
  }

  alignas(platform::cache_line) detail::Lock lock_{detail::Lock::Guards::program};
  std::vector<Twin> twins_;
  std::array<gc::Root<Node>, root_count> roots_;
  std::array<int, root_count> root_ids_{none, none, none, none};
  WaitGroup finalizing_;
};

}  // namespace gmplab::check
