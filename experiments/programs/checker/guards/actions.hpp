#pragma once

#include <gmplab/policy/actions.hpp>
#include <set>

#include "checker/guards/hook_call.hpp"

namespace gmplab::check {

/// Checks what a policy does in one tick, and passes it on.
class ActionsGuard final : public policy::Actions {
 public:
  /// `most_procs` is the most Ps that the run can have.
  ActionsGuard(policy::Actions& inner, const policy::View& view, const PolicyName& owner,
               int most_procs)
      : inner_(inner), view_(view), owner_(owner), most_procs_(most_procs) {}

  void stop_g(int p) override;
  bool park(int p) override;
  bool grant(int p) override { return inner_.grant(existing_p("grant", p)); }
  policy::G* take_from_p(int p) override;
  policy::G* take_from_shared(int queue) override;
  void put(policy::G& g, policy::Place place) override;

 private:
  [[noreturn]] void reject(Ending ending, const std::string& deed) const;
  int existing_p(const char* action, int p) const;
  int existing_queue(const char* action, int queue) const;
  policy::G* note_taken(policy::G* g);

  policy::Actions& inner_;
  const policy::View& view_;
  const PolicyName& owner_;
  int most_procs_;
  std::set<const policy::G*> in_hand_;
};

/// Notes that this policy's hook has asked a P to stop its G.
void note_stop_request(const PolicyName& owner, const char* hook);
/// These two see every turn of every G, and end the trial if Gs are stopped without end.
void note_turn_begins(int p);
void note_turn_ends(int p, bool is_preempted);

}  // namespace gmplab::check
