// Cores that are granted by queueing delay, after Shenango (Ousterhout et al., NSDI 2019) and
// Caladan (Fried et al., OSDI 2020). Gs of negative priority are batch work, and the others have
// Go's queues. A P that has found none of those for `linger` turns to batch work, or is parked if
// there is none. Whenever one has waited for `delay`, the allocator adds a P: a parked one, or one
// from the batch.
//
// Wins by giving batch work nearly all the CPU that requests leave, while their tail stays short.
// Loses a core to the allocator, and each request that finds no P pays the delay.
//
// Caladan's tenants are processes, which a kernel module switches with an interrupt. Here they
// share one runtime, and a batch G stops at a checkpoint. Caladan also guards against interference
// in memory bandwidth and SMT, and can guarantee a tenant some cores.

#include <gmplab/policy/actions.hpp>
#include <gmplab/policy/bases/local_queues.hpp>

namespace gmplab::policy {
namespace {

constexpr int batch_queue = 1;

class Allocating final : public LocalQueues {
 public:
  explicit Allocating(const Setup& setup)
      : LocalQueues(setup),
        period_(setup.settings.duration("period")),
        delay_(setup.settings.duration("delay")),
        linger_(setup.settings.duration("linger")) {}

  Layout layout() const override {
    Layout layout = LocalQueues::layout();
    layout.shared_queues = 2;
    return layout;
  }
  TickPlan tick_plan() const override { return {.period = period_, .on_dispatcher = true}; }
  bool measures_waits() const override { return true; }
  bool watches_running_gs() const override { return true; }
  std::vector<Waiver> waivers() const override {
    return {Waiver::behind_urgent, Waiver::behind_local, Waiver::beside_idle_p};
  }

  Place place(const View& view, G& g, Reason reason) override {
    return g.priority < 0 ? Place::shared(batch_queue) : LocalQueues::place(view, g, reason);
  }
  bool runs_polled(const View& /*view*/, const G& g) override { return g.priority >= 0; }
  /// One at a time, or batch Gs would get into the Ps' own queues.
  int batch(const View& /*view*/, int /*queued*/) override { return 1; }
  Duration hold_back(const View& /*view*/, int /*queue*/) override { return linger_; }

  void on_tick(const View& view, Actions& actions) override {
    if (is_congested(view)) {
      if (!grant_one(view, actions)) take_one_from_batch(view, actions);
    } else if (view.queued_shared(batch_queue) > 0) {
      grant_one(view, actions);
    } else {
      for (int p = view.procs() - 1; p >= 0 && view.idle_ps() > 0; --p) {
        // One P stays in service, so that new work has one to wake.
        if (view.is_idle(p) && view.parked_ps() < view.procs() - 1) actions.park(p);
      }
    }
  }

 private:
  bool is_congested(const View& view) const {
    for (int p = 0; p < view.procs(); ++p) {
      if (view.oldest_wait(p) >= delay_) return true;
    }
    return view.oldest_wait_shared(0) >= delay_;
  }

  static bool grant_one(const View& view, Actions& actions) {
    for (int p = 0; p < view.procs() && view.parked_ps() > 0; ++p) {
      if (view.is_parked(p) && actions.grant(p)) return true;
    }
    return false;
  }

  static void take_one_from_batch(const View& view, Actions& actions) {
    for (int p = 0; p < view.procs(); ++p) {
      const std::optional<RunningG> g = view.running(p);
      if (g && g->priority < 0 && g->turn == RunningG::Turn::going_on) return actions.stop_g(p);
    }
  }

  Duration period_;
  Duration delay_;
  Duration linger_;
};

const Register<Allocating> registered(
    "allocating", "Go's queues, with Ps granted by queueing delay and otherwise left to batch work",
    {Parameter::duration("period", "5us", "100ns", "1s", "how often the allocator looks"),
     Parameter::duration("delay", "5us", "1ns", "1s", "the wait of a G at which it adds a P"),
     Parameter::duration("linger", "2us", "0ns", "1s", "how long a P searches before batch work")});

}  // namespace
}  // namespace gmplab::policy
