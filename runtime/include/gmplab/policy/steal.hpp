#pragma once

#include <gmplab/policy/registry.hpp>

namespace gmplab::policy {

/// Decides whom a P without work steals from, and how much. A search is `passes()` passes, each
/// a run of victims. The core skips idle victims and the thief itself.
class StealPolicy : public Policy {
 public:
  static constexpr Kind kind = Kind::steal;

  // Asked before the run.

  /// A thief that sees Gs at a P that it reaches searches until they are gone, so `victim` must
  /// name every such P sooner or later.
  virtual Reach reach(int /*thief*/, int /*victim*/) const { return Reach::prompt; }
  virtual int passes() const { return 1; }
  /// Whether a victim's next slot can be taken. That happens only in the last pass.
  virtual bool takes_next_slot() const { return true; }
  /// Whether `victim` names the Ps in the order of their `hold_back`, shortest first. A pass can
  /// then end at the first one that the thief is waiting for, as it would have to wait for the
  /// rest.
  virtual bool sorts_by_hold_back() const { return false; }

  // Asked during the run.

  /// The P to try at this step, counted from 0 in each pass; `none` ends the pass.
  virtual int victim(const View& view, int pass, int step) = 0;
  /// How many Gs to take, from 1 to `queued`. The newest runs, and the others stay with the thief.
  virtual int amount(const View& /*view*/, int /*victim*/, int queued) { return (queued + 1) / 2; }
  /// How long a thief that sees Gs at this victim leaves them to others. It searches meanwhile.
  virtual Duration hold_back(const View& /*view*/, int /*victim*/) { return Duration(0); }
  /// How long to sleep before taking the next slot of a victim that is running a G.
  virtual Duration next_slot_wait(const View& /*view*/, int /*victim*/) { return Duration(0); }
  /// How long to sleep before taking Gs from this victim's local queue, which has some now. The M
  /// counts as spinning meanwhile, so new work wakes no other. The next timer ends a long sleep.
  virtual Duration nap(const View& /*view*/, int /*victim*/) { return Duration(0); }
  virtual void on_steal(const View& /*view*/, int /*victim*/, int /*taken*/) {}
};

}  // namespace gmplab::policy
