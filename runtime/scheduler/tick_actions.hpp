#pragma once

#include <gmplab/policy/actions.hpp>
#include <vector>

#include "scheduler/checkpoint.hpp"
#include "scheduler/parked_ps.hpp"
#include "scheduler/queues.hpp"

namespace gmplab::core {

/// Carries out what one policy asks for in one tick.
class TickActions final : public policy::Actions {
 public:
  /// `in_hand` is room for the Gs that the policy has taken. It is empty before and after.
  TickActions(Actor& actor, policy::Kind kind, std::vector<policy::G*>& in_hand)
      : actor_(actor),
        s_(actor.scheduler),
        kind_(kind),
        held_(s_.service_lock),
        in_hand_(in_hand) {}
  TickActions(const TickActions&) = delete;
  TickActions& operator=(const TickActions&) = delete;
  ~TickActions() override;

  void stop_g(int p) override { ask_to_stop(actor_, existing(p)); }
  bool park(int p) override { return core::park(actor_, existing(p), held_); }
  bool grant(int p) override;
  policy::G* take_from_p(int p) override { return keep(take_one_from(existing(p))); }
  policy::G* take_from_shared(int queue) override;
  void put(policy::G& g, policy::Place place) override;

 private:
  P& existing(int p) const;
  policy::G* keep(policy::G* g);

  Actor& actor_;
  Scheduler& s_;
  policy::Kind kind_;
  HeldServiceLock held_;
  std::vector<policy::G*>& in_hand_;
};

}  // namespace gmplab::core
