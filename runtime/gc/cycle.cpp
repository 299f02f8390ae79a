// The steps of a cycle, and the background G.

#include "gc/collector.hpp"
#include "gc/own_g.hpp"
#include "lifecycle/world.hpp"
#include "scheduler/failure.hpp"
#include "scheduler/wake.hpp"

namespace gmplab::gc {
namespace {

/// The background G lets others go first after this many spans.
constexpr int spans_per_turn = 8;
constexpr Duration pacemaker_period = std::chrono::microseconds(200);

}  // namespace

/// With the lock held and the phase `off`. It releases the lock.
void Collector::start_cycle(Held& held, Cause cause) {
  phase_ = Phase::starting;
  held.unlock();
  // A G that was stopped by force before the heap was made is at no checkpoint.
  while (s_.ties.displaced() > 0) sleep_for(pacemaker_period);
  sweep_all();
  {
    const core::StoppedWorld stopped("gc");
    take_stock();
    ++markings_begun_;
    if (cause == Cause::period) ++forced_cycles_;
    marking_began_ = Clock::now();
    forced_at_.store(later(marking_began_, tuning_.forced_period));
    pacer_.begin_marking();
    workers_.begin_cycle(
        Quota::of(s_.procs(), tuning_.worker_share, tuning_.idle_marking, cause == Cause::period));
    marker_.begin();
    enter(Phase::marking);
  }
  workers_.enlist(own_p());
}

void Collector::finish_marking() {
  {
    const std::lock_guard held(lock_);
    if (phase_ != Phase::marking) return;
    phase_ = Phase::ending;
  }
  if (!try_to_end_marking()) return workers_.enlist(own_p());
  pacer_.add(finalizers_.rescue(marker_.black()));
  heap_.open_sweep(opposite(marker_.black()));
  enter(Phase::off);
}

bool Collector::try_to_end_marking() {
  const core::StoppedWorld stopped("gc");
  take_stock();
  if (marker_.has_work() && mark_batch() == Marker::Left::work) {
    ++restarts_;
    enter(Phase::marking);
    return false;
  }
  marker_.end();
  ++markings_ended_;
  const Time now = Clock::now();
  marking_times_.add(now - marking_began_);
  forced_at_.store(later(now, tuning_.forced_period));
  pacer_.end_marking(marker_.marked_bytes());
  for (Local& local : locals_) local.spans.clear();
  heap_.set_aside();
  return true;
}

/// With the world stopped.
void Collector::take_stock() {
  std::int64_t unreported = 0;
  bool constructing = false;
  for (Local& local : locals_) {
    unreported += std::exchange(local.unreported, 0);
    constructing |= local.construction != nullptr;
  }
  pacer_.add(unreported);
  if (constructing || marker_.busy() > 0 || heap_.being_swept() > 0) {
    core::fail("a managed object's constructor, destructor or trace has passed a checkpoint");
  }
}

/// Wakes whoever waits for a change of phase, and the background G if the new one needs it.
void Collector::enter(Phase phase) {
  Held held(lock_);
  phase_ = phase;
  sweep_is_due_ = phase == Phase::off;
  core::G* background = sweep_is_due_ || needs_pacemaker() ? take_background(own_p()) : nullptr;
  detail::WaitList watchers = std::exchange(watchers_, {});
  detail::WaitList assists = std::exchange(assists_, {});
  assists_wait_.store(false);
  held.unlock();
  if (background != nullptr) detail::ready(*background);
  watchers.ready_all();
  assists.ready_all();
}

void Collector::sweep_all() {
  while (heap_.sweep_one()) checkpoint();
}

void Collector::collect() {
  checkpoint();
  const std::uint64_t wanted = markings_begun_ + 1;
  while (true) {
    Held held(lock_);
    // Once a later cycle has begun, the wanted one has been swept.
    if (markings_begun_ > wanted) return;
    if (markings_ended_ == wanted && phase_ != Phase::ending) break;
    if (phase_ == Phase::off) {
      start_cycle(held, Cause::program);
    } else {
      wait_in(watchers_, held);
    }
  }
  while (markings_begun_ == wanted && heap_.sweep_one()) checkpoint();
  while (markings_begun_ == wanted && heap_.being_swept() > 0) yield();
}

core::G* Collector::force_cycle() {
  const std::lock_guard held(lock_);
  forced_at_.store(later(Clock::now(), tuning_.forced_period));
  if (phase_ != Phase::off) return nullptr;
  cycle_is_forced_ = true;
  return take_background(s_.sysmon_actor);
}

/// With the lock held. Null if it is awake, and so will look at its duties again before it rests.
core::G* Collector::take_background(core::Actor& actor) {
  if (std::exchange(has_background_, true)) return std::exchange(resting_background_, nullptr);
  return &make_resting_g(actor, [this] { serve_background(); });
}

/// With the lock held. An M on its way to sleep looks out only for idle marking. Without that, Ps
/// that have gone idle would never find that a worker is due.
bool Collector::needs_pacemaker() const {
  return phase_ == Phase::marking && workers_.quota().idle == 0;
}

void Collector::serve_background() {
  while (true) {
    Held held(lock_);
    if (std::exchange(cycle_is_forced_, false) && phase_ == Phase::off) {
      start_cycle(held, Cause::period);
    } else if (needs_pacemaker()) {
      held.unlock();
      wake_spinner(own_p(), s_.everyone());
      sleep_for(pacemaker_period);
    } else if (std::exchange(sweep_is_due_, false)) {
      held.unlock();
      for (int swept = 1; heap_.sweep_one(); ++swept) {
        swept % spans_per_turn == 0 ? yield() : checkpoint();
      }
    } else {
      resting_background_ = core::current_m()->g;
      rest(held);
    }
  }
}

}  // namespace gmplab::gc
