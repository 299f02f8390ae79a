#pragma once

#include <optional>

#include "scheduler/activity_scope.hpp"
#include "scheduler/scheduler.hpp"

namespace gmplab::core {

/// While it lives, the calling G is the only one that runs. Every other P is stopped, with its G
/// queued at a checkpoint or inside a blocking call. The G is not preempted, and must not park,
/// yield or block. It can spawn and ready Gs. Making one may park the G until another has ended.
class StoppedWorld {
 public:
  /// The pause goes into the distributions `name`_pause and `name`_stopping.
  explicit StoppedWorld(const char* name);
  StoppedWorld(const StoppedWorld&) = delete;
  StoppedWorld& operator=(const StoppedWorld&) = delete;
  ~StoppedWorld();

 private:
  detail::RuntimeCall call_;
  Scheduler& s_;
  const char* name_;
  bool was_preemptible_;
  Time asked_;
  Time stopped_;
  std::optional<ActivityScope> activity_;
};

}  // namespace gmplab::core
