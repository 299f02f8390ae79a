// What keeps the heap bounded: a G that allocates does not go on until the pacer allows it.

#include "gc/collector.hpp"
#include "scheduler/activity_scope.hpp"

namespace gmplab::gc {

void Collector::pay_for_allocation() {
  Local& here = local(own_p());
  if (here.construction != nullptr) return;  // The outermost `make` pays for all.
  if (here.unreported >= pacer_.step()) {
    pacer_.add(std::exchange(here.unreported, 0));
    here.must_ask = true;
  }
  if (!here.must_ask) return checkpoint();

  // Whatever other Gs allocate, this one is held up for the rest of one cycle at most.
  for (const std::uint64_t cycle = markings_ended_; markings_ended_ == cycle; checkpoint()) {
    if (marker_.on() && outruns_marking()) {
      assist();
    } else if (marker_.on() || !pacer_.past_trigger() || !start_or_await_cycle()) {
      local(own_p()).must_ask = false;
      return checkpoint();
    }
  }
}

/// False, at once, if another G is at it and the heap has room meanwhile.
bool Collector::start_or_await_cycle() {
  Held held(lock_);
  if (phase_ == Phase::off) {
    start_cycle(held, Cause::program);
    return true;
  }
  if (!pacer_.past_goal()) return false;
  ++local(own_p()).assist_waits;
  wait_in(watchers_, held);
  return true;
}

/// Marks one batch. With no work to take, it waits.
void Collector::assist() {
  core::P& p = own_p();
  Local& here = local(p);
  if (!marker_.has_work()) {
    Held held(lock_);
    // If marking has just got on, this misses it, but not the next batch or the next phase.
    assists_wait_.store(true);
    ++here.assist_waits;
    return wait_in(assists_, held);
  }

  const Time began = Clock::now();
  const Marker::Left left = mark_batch();
  const Duration time = Clock::now() - began;
  here.assist_time += time;
  ++here.assists;
  if (left == Marker::Left::nothing) return finish_marking();
  workers_.enlist(p);
}

Marker::Left Collector::mark_batch() {
  const core::ActivityScope scope(core::Activity::collector);
  core::P& p = own_p();
  const Marker::Left left = marker_.mark_batch(local(p).scan, p.signal);
  if (assists_wait_.load() && (left == Marker::Left::work || !outruns_marking())) {
    Held held(lock_);
    detail::WaitList woken = std::exchange(assists_, {});
    assists_wait_.store(false);
    held.unlock();
    woken.ready_all();
  }
  return left;
}

}  // namespace gmplab::gc
