// The collector beside Gs that change its heap, hold its roots, and stop the world themselves.

#include "checker/scenarios/graph_model.hpp"
#include "checker/scenarios/interleaving.hpp"
#include "checker/scenarios/tree.hpp"

namespace gmplab::check {
namespace {

void mutation(Random random) { GraphModel().exercise(random, 3, 40); }

/// Trees go through a channel and through blocking calls, while the number of Ps changes.
void travelling_roots(Random random) {
  constexpr int count = 6;
  const Chan<gc::Root<Tree>> trees(1);
  Tasks tasks(2 * count + 1);
  for (int i = 0; i < count; ++i) {
    go(tasks.next([&] { trees.send(gc::make<Tree>(3)); }));
    go(tasks.next([&] {
      gc::Root<Tree> tree = *trees.recv();
      if (random.below(2) == 0) gc::collect();
      blocking([&] {
        const gc::Root<Tree> copy = std::move(tree);
        block_thread(any_time(random));
        require(copy->size() == 7, "a reachable object was freed");
      });
    }));
  }
  go(tasks.next([&] {
    work(any_time(random));
    set_procs(1 + random.below(most_procs()));
  }));
  tasks.wait();
  gc::collect();
  require(gc::status().live_bytes == 0, "garbage was not freed");
}

const RegisterInterleavings of_gc({{"gc-mutation", mutation}, {"gc-roots", travelling_roots}});

}  // namespace
}  // namespace gmplab::check
