// Strict priority, as in POSIX's SCHED_RR: one queue for all Ps, ordered by `GoOptions::priority`.
// Unless it is `preemptive`, a running G is not stopped for a more urgent one until its slice ends.
//
// Wins on the latency of urgent Gs, which pass any backlog. Loses on that of the others, which wait
// for as long as urgent ones keep coming; and with short Gs, as all cross one lock and one heap.

#include <gmplab/policy/bases/ranked_queue.hpp>

namespace gmplab::policy {
namespace {

class Priority final : public RankedQueue {
 public:
  using RankedQueue::RankedQueue;

 private:
  std::int64_t rank(int priority, Time /*deadline*/) const override {
    return -std::int64_t{priority};
  }
};

const Register<Priority> registered("priority", "one shared heap; the highest priority first");

}  // namespace
}  // namespace gmplab::policy
