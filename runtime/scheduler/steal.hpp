#pragma once

#include "scheduler/scheduler.hpp"

namespace gmplab::core {

/// A spinning M's searches of other Ps, from when it runs out of work until it finds some or parks.
class Thief {
 public:
  /// One search: every pass of the steal policy. It also fires other Ps' timers that are due.
  G* search(P& p);
  /// Whether that search ended by firing timers, whose Gs may be in the P's own queues now.
  bool fired_timers() const { return fired_timers_; }
  /// After an empty search: whether there is a reason for another before the M parks.
  bool tries_again(M& m);

 private:
  G* pass(P& p, int number, bool last);
  G* take_from_other_shared(P& p);
  template <class HasWork>
  bool held_back(P& p, Duration wait, HasWork has_work);
  Time now();

  Time now_ = never;           // The clock is read at most once in a search.
  Time saw_work_ = never;      // When it first saw work that it has to leave to others.
  Time first_failed_ = never;  // When its first search ended.
  bool holding_back_ = false;
  bool fired_timers_ = false;
};

}  // namespace gmplab::core
