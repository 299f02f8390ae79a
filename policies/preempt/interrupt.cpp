// A dispatcher watches the clock for every P, and asks a G to stop once it has had its slice and
// others wait. After Shinjuku (Kaffes et al., NSDI 2019).
//
// Wins over `deadline` in that a checkpoint reads no clock, and no G is stopped for nothing. Loses
// a core, unless the queue policy has a dispatcher anyway.
//
// Shinjuku sends an interrupt, which stops a request at any instruction. Here the dispatcher writes
// to a cache line that checkpoints read, as in Concord (Iyer et al., SOSP 2023).

#include <algorithm>
#include <gmplab/policy/actions.hpp>
#include <gmplab/policy/bases/forcing_preempt.hpp>

namespace gmplab::policy {
namespace {

class Interrupt final : public ForcingPreempt {
 public:
  explicit Interrupt(const Setup& setup)
      : ForcingPreempt(setup), slice_(setup.settings.duration("slice")) {}

  TickPlan tick_plan() const override { return {.period = slice_ / 10, .on_dispatcher = true}; }
  bool watches_running_gs() const override { return true; }

  void on_tick(const View& view, Actions& actions) override {
    const Time began_by = view.now() - slice_;
    // While a P is free, Gs in a shared queue are about to go to that one.
    const bool all_are_busy = view.spinning_ms() + view.idle_ps() == 0;
    for (int p = 0; p < view.procs(); ++p) {
      const std::optional<RunningG> g = view.running(p);
      if (!g || g->turn != RunningG::Turn::going_on || g->since > began_by) continue;
      if (all_are_busy ? view.has_work(p) : view.queued(p) > 0) actions.stop_g(p);
    }
  }

  // The dispatcher sees neither timers that are due, nor Gs that keep a P by waking each other. So
  // sysmon ends a slice too, at its slower pace.

  Duration sysmon_sleep_limit() const override {
    return std::max<Duration>(slice_, std::chrono::milliseconds(1));
  }
  bool expired(const View& /*view*/, int /*p*/, Duration seen_for) override {
    return seen_for >= slice_;
  }

 private:
  Duration slice_;
};

const Register<Interrupt> registered(
    "interrupt", "a dispatcher asks a G to stop when its time slice is over and others wait",
    {Parameter::duration("slice", "10ms", "1us", "60s", "the length of a time slice")});

}  // namespace
}  // namespace gmplab::policy
