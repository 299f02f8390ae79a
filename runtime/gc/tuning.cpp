#include "gc/tuning.hpp"

namespace gmplab::gc {
namespace {

Duration zero_is_forever(Duration time) { return time == Duration(0) ? forever : time; }

}  // namespace

Tuning::Tuning(const Settings& settings)
    : growth(settings.real("gc.growth")),
      min_heap(static_cast<std::int64_t>(settings.size("gc.min_heap"))),
      trigger(settings.real("gc.trigger")),
      worker_share(settings.real("gc.worker_share")),
      idle_marking(settings.boolean("gc.idle_marking")),
      forced_period(zero_is_forever(settings.duration("gc.forced_period"))),
      batch(settings.count("gc.batch")),
      allocate_cost(settings.duration("gc.cost.allocate")),
      mark_cost(settings.duration("gc.cost.mark")),
      sweep_cost(settings.duration("gc.cost.sweep")) {}

}  // namespace gmplab::gc
