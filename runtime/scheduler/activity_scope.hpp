#pragma once

#include "scheduler/state/m.hpp"

namespace gmplab::core {

/// While it lives, the time of the caller's P counts as `activity`. The caller may be any
/// thread, and may be on another P by the end.
class ActivityScope {
 public:
  explicit ActivityScope(Activity activity) {
    if (P* p = held_p()) {
      before_ = p->timesheet.activity();
      p->timesheet.turn_to(activity);
    }
  }
  ActivityScope(const ActivityScope&) = delete;
  ActivityScope& operator=(const ActivityScope&) = delete;
  ~ActivityScope() {
    if (P* p = held_p()) p->timesheet.turn_to(before_);
  }

 private:
  static P* held_p() {
    const M* m = current_m();
    return m != nullptr ? m->p : nullptr;
  }

  Activity before_ = Activity::running;
};

}  // namespace gmplab::core
