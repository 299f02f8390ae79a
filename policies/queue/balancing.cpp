// Go's queues, evened out now and then, on no more Ps than the load needs. After the migration
// logic and the compaction of load in BEAM, Erlang's virtual machine.
//
// Wins on CPU time at low load, as the Ps that are parked neither search nor wake; and without
// stealing, where it keeps queues from drifting apart. Loses on latency when the load jumps, since
// Ps come back only at the next tick.
//
// In BEAM whichever scheduler first uses up a count of reductions does this, and sets limits by
// which later processes migrate, for each priority. Here sysmon does it by the clock, and moves Gs
// at once.

#include <algorithm>
#include <cmath>
#include <gmplab/policy/actions.hpp>
#include <gmplab/policy/bases/local_queues.hpp>
#include <utility>

namespace gmplab::policy {
namespace {

class Balancing final : public LocalQueues {
 public:
  explicit Balancing(const Setup& setup)
      : LocalQueues(setup),
        period_(setup.settings.duration("period")),
        compacts_(setup.settings.boolean("compact")),
        headroom_(setup.settings.real("headroom")),
        usual_load_(setup.procs) {}

  TickPlan tick_plan() const override { return {.period = period_}; }
  std::vector<Waiver> waivers() const override {
    std::vector<Waiver> all = LocalQueues::waivers();
    if (compacts_) all.push_back(Waiver::beside_idle_p);
    return all;
  }

  /// BEAM has no global queue, so work from outside goes to one of the Ps in service.
  Place place(const View& view, G& g, Reason reason) override {
    if (view.p() != none || wants_another_p(view, g)) return LocalQueues::place(view, g, reason);
    return Place::inbox(view.random().below(std::max(view.procs() - view.parked_ps(), 1)));
  }

  void on_tick(const View& view, Actions& actions) override {
    int load = view.queued_shared(0);
    for (int p = 0; p < view.procs(); ++p) load += view.backlog(p);
    const int active = compacts_ ? compact(view, actions, load) : view.procs();
    even_out(view, actions, active, (load + active - 1) / active);
  }

 private:
  /// Keeps the first Ps in service, and returns how many. The number rises at once and falls
  /// slowly.
  int compact(const View& view, Actions& actions, int load) {
    constexpr double weight_of_a_look = 0.125;
    // There are no ticks while every P is idle. Those that were left out would have seen no load.
    const Time now = view.now();
    const Duration gap = now - std::min(std::exchange(last_look_, now), now);
    for (auto looks = gap / period_; looks > 1 && usual_load_ > 0.01; --looks) {
      usual_load_ *= 1 - weight_of_a_look;
    }
    usual_load_ += (std::min(load, view.procs()) - usual_load_) * weight_of_a_look;
    const int usual = static_cast<int>(std::ceil(usual_load_ * headroom_));
    const int active = std::clamp(std::max(load, usual), 1, view.procs());
    for (int p = 0; p < view.procs(); ++p) {
      if (view.is_parked(p) == (p < active)) p < active ? actions.grant(p) : actions.park(p);
    }
    return active;
  }

  static void even_out(const View& view, Actions& actions, int active, int fair_share) {
    for (int from = 0, to = 0; from < active && to < active;) {
      const int surplus = view.backlog(from) - fair_share;
      const int room = fair_share - view.backlog(to);
      if (surplus > 0 && room > 0) actions.move(from, Place::inbox(to), std::min(surplus, room));
      ++(surplus <= std::max(room, 0) ? from : to);
    }
  }

  Duration period_;
  bool compacts_;
  double headroom_;
  /// A running mean of the Gs that run or wait. Only the tick uses these two.
  alignas(platform::cache_line) double usual_load_;
  Time last_look_ = never;
};

const Register<Balancing> registered(
    "balancing", "Go's queues, evened out at each tick, with the Ps that are not needed parked",
    {Parameter::duration("period", "1ms", "1us", "10s", "how often the queues are evened out"),
     Parameter::boolean("compact", true, "whether Ps are parked while the load is low"),
     Parameter::real("headroom", 1.5, 1, 100, "Ps for each G",
                     "the Ps kept in service, over the Gs that usually run or wait")});

}  // namespace
}  // namespace gmplab::policy
