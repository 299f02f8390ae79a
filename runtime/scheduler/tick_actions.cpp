#include "scheduler/tick_actions.hpp"

#include <algorithm>

#include "scheduler/failure.hpp"

namespace gmplab::core {

using policy::Place;

TickActions::~TickActions() {
  for (policy::G* g : in_hand_) make_runnable(actor_, static_cast<G&>(*g), policy::Reason::evicted);
  in_hand_.clear();
}

bool TickActions::grant(int p) {
  return p != s_.dispatcher_seat.p && core::grant(actor_, existing(p), held_);
}

policy::G* TickActions::take_from_shared(int queue) {
  if (queue < 0 || queue >= s_.layout.shared_queues) {
    fail(s_, kind_, "named shared queue {}, but the run has {}", queue, s_.layout.shared_queues);
  }
  return keep(take_one_from(*s_.shared[queue]));
}

void TickActions::put(policy::G& g, Place place) {
  const auto taken = std::ranges::find(in_hand_, &g);
  if (taken == in_hand_.end()) fail(s_, kind_, "put a G that it had not taken, or put one twice");
  if (place.kind != Place::Kind::inbox && place.kind != Place::Kind::shared) {
    fail(s_, kind_, "put a G somewhere other than an inbox or a shared queue");
  }
  in_hand_.erase(taken);
  actor_.counters.add(Counter::moved_gs);
  put_moved(actor_, static_cast<G&>(g), place);
}

P& TickActions::existing(int p) const {
  if (p < 0 || p >= s_.most_procs) {
    fail(s_, kind_, "acted on P {}, but the run has {} Ps", p, s_.most_procs);
  }
  return *s_.ps[p];
}

policy::G* TickActions::keep(policy::G* g) {
  if (g != nullptr) in_hand_.push_back(g);
  return g;
}

}  // namespace gmplab::core
