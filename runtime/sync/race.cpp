#include <gmplab/detail/race.hpp>
#include <mutex>

#include "scheduler/checkpoint.hpp"
#include "scheduler/timers.hpp"

namespace gmplab::detail {

Race::Race() : g_(core::running_m("waiting").g) {}

core::G* Race::finish() {
  const std::lock_guard held(lock_);
  finished_ = true;
  return parked_ ? g_ : nullptr;
}

int Race::wait(WaitReason reason, Time deadline) {
  if (deadline != never && deadline <= Clock::now() && claim(timed_out)) return timed_out;
  const RuntimeCall call;
  core::P& p = *core::current_m()->p;
  core::Scheduler& s = p.scheduler;
  TimerNode timer{.race = this};
  if (deadline != never) arm_timer(p, timer, deadline);

  std::unique_lock held(lock_);
  if (!finished_) {
    parked_ = true;
    park(*held.release(), reason);
  } else {
    held.unlock();
  }
  if (deadline != never) disarm_timer(s, timer);
  return winner_.load();
}

}  // namespace gmplab::detail
