// A dispatcher on a core of its own keeps the one queue, and sends its oldest G to each P that is
// free. After the single-queue policy of Shinjuku (Kaffes et al., NSDI 2019).
//
// Wins on tail latency with long tasks, as `global` does, while the Ps do not compete to take Gs.
// Loses a core, and a round trip through the dispatcher between two Gs, so short Gs are dear.
//
// Shinjuku's dispatcher is the only thread to touch its queue, and takes requests from a network
// thread. Here whoever makes a G runnable pushes it, under the queue's lock.

#include <gmplab/policy/bases/dispatched_queues.hpp>

namespace gmplab::policy {
namespace {

class OneDispatchedQueue final : public DispatchedQueues {
 public:
  using DispatchedQueues::DispatchedQueues;

  void on_tick(const View& view, Actions& actions) override {
    for (int p = 0; p < view.procs() && view.queued_shared(0) > 0; ++p) {
      if (is_free(view, p)) send(view, actions, 0, p);
    }
  }
};

const Register<OneDispatchedQueue> registered(
    "dispatcher", "one FIFO, from which a dispatcher sends a G to each free P");

}  // namespace
}  // namespace gmplab::policy
