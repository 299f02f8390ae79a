// Earliest deadline first (Liu and Layland, JACM 1973): one queue for all Ps, ordered by
// `GoOptions::deadline`. A G without one comes last. Unless it is `preemptive`, as in that paper, a
// running G keeps its P until its slice ends.
//
// Wins when the deadlines can be met, but not in the order of arrival. Loses in overload: it runs
// the Gs that are late already, and so makes the others late too.

#include <gmplab/policy/bases/ranked_queue.hpp>

namespace gmplab::policy {
namespace {

class EarliestDeadline final : public RankedQueue {
 public:
  using RankedQueue::RankedQueue;

 private:
  std::int64_t rank(int /*priority*/, Time deadline) const override {
    return deadline.time_since_epoch().count();
  }
};

const Register<EarliestDeadline> registered("earliest-deadline",
                                            "one shared heap; the earliest deadline first");

}  // namespace
}  // namespace gmplab::policy
