#include "scheduler/marking.hpp"

#include "scheduler/idle.hpp"
#include "scheduler/queues.hpp"
#include "scheduler/wake.hpp"

namespace gmplab::core {

Collector& install(Scheduler& s, std::unique_ptr<Collector> candidate) {
  if (s.collector.install(std::move(candidate))) s.sysmon.wake();
  return *s.collector.get();
}

bool has_mark_work(const Scheduler& s) {
  const Collector* collector = s.collector.get();
  return collector != nullptr && collector->has_mark_work();
}

G* due_mark_worker(P& p) {
  Collector* collector = p.scheduler.collector.get();
  G* worker = collector != nullptr ? collector->due_worker(p) : nullptr;
  // The worker goes ahead of whatever this P was about to run, so another P should take that.
  if (worker != nullptr) wake_spinner(p, p.scheduler.everyone());
  return wake_to_run_now(p, Counter::found_mark_worker, worker);
}

void wake_finalizer(P& p) {
  Collector* collector = p.scheduler.collector.get();
  if (G* g = collector != nullptr ? collector->sleeping_finalizer() : nullptr) {
    p.counters.add(Counter::finalizer_wakes);
    make_runnable(p, *g, policy::Reason::woken);
  }
}

G* idle_mark_worker(P& p) {
  Collector* collector = p.scheduler.collector.get();
  if (collector == nullptr) return nullptr;
  return wake_to_run_now(p, Counter::found_idle_mark, collector->idle_worker(p));
}

std::optional<Assignment> look_again_for_marking(Actor& actor, P& p) {
  const Collector* collector = p.scheduler.collector.get();
  if (collector == nullptr || !collector->wants_idle_worker()) return std::nullopt;
  const HeldIdleLock held(p.scheduler.idle_lock);
  P* idle = take_idle_near(p, held);
  if (idle == nullptr) return std::nullopt;
  actor.counters.add(Counter::relooks_mark);
  count_spinner(*idle);
  return Assignment{.p = idle, .spinning = true};
}

}  // namespace gmplab::core
