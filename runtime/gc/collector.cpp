// The collector's making and its report, and the calls that stay on one P.

#include "gc/collector.hpp"

#include "gc/own_g.hpp"
#include "scheduler/marking.hpp"

namespace gmplab::gc {

Collector& Collector::of(core::P& p) {
  core::Scheduler& s = p.scheduler;
  core::Collector* present = s.collector.get();
  if (present == nullptr) present = &install(s, std::make_unique<Collector>(s));
  return static_cast<Collector&>(*present);
}

Collector::Collector(core::Scheduler& s)
    : s_(s),
      tuning_(s.config.settings),
      locals_(s.most_procs),
      workers_(
          s, marker_, [this] { return mark_batch(); }, [this] { finish_marking(); }),
      forced_at_(later(Clock::now(), tuning_.forced_period)) {}

Span& Collector::span_for(Local& local, const detail::ManagedType& type) {
  platform::charge(tuning_.allocate_cost);
  return heap_.span_with_room(local.spans, type);
}

void Collector::adopt(Local& local, const Span& span, const void* object) {
  span.colour(span.cell_of(object)).store(marker_.black(), std::memory_order_relaxed);
  local.unreported += static_cast<std::int64_t>(span.type().size);
  ++local.objects_made;
}

void Collector::shade(core::P& p, const void* object) {
  if (marker_.on() && marker_.shade(local(p).scan, object)) workers_.enlist(p);
}

RootSlot& Collector::add_root(core::P& p, const void* object) {
  shade(p, object);
  return roots_.add(local(p).roots, object);
}

Status Collector::status() const {
  return {.cycles = markings_ended_,
          .marking = marker_.on(),
          .live_bytes = static_cast<std::uint64_t>(pacer_.live()),
          .heap_bytes = static_cast<std::uint64_t>(pacer_.heap())};
}

void Collector::wait_in(detail::WaitList& list, Held& held) {
  detail::Waiter waiter;
  list.push_back(waiter);
  rest(held);
}

void Collector::report(Stats& stats) const {
  auto& counters = stats.counters;
  for (const Local& local : locals_) {
    counters["gc_objects_made"] += local.objects_made;
    counters["gc_assists"] += local.assists;
    counters["gc_assist_waits"] += local.assist_waits;
    counters["gc_assist_ns"] += local.assist_time.count();
  }
  counters["gc_objects_freed"] = heap_.objects_freed();
  counters["gc_cycles"] = markings_ended_;
  counters["gc_cycles_forced"] = forced_cycles_;
  counters["gc_mark_restarts"] = restarts_;
  counters["gc_finalizers"] = finalizers_.started();
  counters["gc_live_bytes"] = pacer_.live();
  counters["gc_heap_peak_bytes"] = pacer_.peak();
  counters["gc_span_bytes"] = heap_.span_bytes();
  workers_.report(stats);
  stats.distributions["gc_marking"] = marking_times_;
}

}  // namespace gmplab::gc
