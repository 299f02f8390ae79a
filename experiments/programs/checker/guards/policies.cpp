// The guards of placement, spin, handoff and preempt policies, whose answers have few rules.

#include <algorithm>

#include "checker/guards/guard.hpp"

namespace gmplab::check {
namespace {

using namespace policy;

class PlacementGuard final : public Guard<PlacementPolicy> {
 public:
  using Guard::Guard;

  std::vector<CpuSet> place(const Topology& topology, const CpuSet& cpus, int procs) override {
    std::vector<CpuSet> sets = call("place", &PlacementPolicy::place, topology, cpus, procs);
    if (!sets.empty() && std::ssize(sets) != procs) {
      reject("place", fmt::format("returned {} sets of CPUs for {} Ps", sets.size(), procs));
    }
    for (const CpuSet& set : sets) {
      if (!set.empty() && std::ranges::includes(cpus, set)) continue;
      reject("place", fmt::format("gave a P the CPUs '{}', which are not a sorted part of {}",
                                  format_cpu_set(set), format_cpu_set(cpus)));
    }
    return sets;
  }
};

class SpinGuard final : public Guard<SpinPolicy> {
 public:
  using Guard::Guard;

  bool may_spin(const View& view) override { return call("may_spin", &SpinPolicy::may_spin, view); }
  bool keep_spinning(const View& view, Duration spun) override {
    return call("keep_spinning", &SpinPolicy::keep_spinning, view, spun);
  }
  Wake wake(const View& view, Reason reason) override {
    return call("wake", &SpinPolicy::wake, view, reason);
  }
  bool wakes_successor(const View& view) override {
    return call("wakes_successor", &SpinPolicy::wakes_successor, view);
  }
  bool chooses_idle_p() const override {
    return call("chooses_idle_p", &SpinPolicy::chooses_idle_p);
  }
  int choose_idle_p(const View& view, std::span<const int> ps) override {
    const int p = call("choose_idle_p", &SpinPolicy::choose_idle_p, view, ps);
    if (std::ranges::find(ps, p) != ps.end()) return p;
    reject("choose_idle_p",
           fmt::format("chose P {}, which is not one of the idle Ps that it was offered", p));
  }
};

class HandoffGuard final : public Guard<HandoffPolicy> {
 public:
  using Guard::Guard;

  int max_threads() const override {
    return ledger().max_threads = call("max_threads", &HandoffPolicy::max_threads);
  }
  bool times_calls() const override { return call("times_calls", &HandoffPolicy::times_calls); }
  bool releases_on_entry(const View& view, G& g, Site site) override {
    return call("releases_on_entry", &HandoffPolicy::releases_on_entry, view, g, site);
  }
  bool retakes(const View& view, const Call& seen) override {
    return call("retakes", &HandoffPolicy::retakes, view, seen);
  }
  void on_return(const View& view, G& g, Site site, Duration took) override {
    call("on_return", &HandoffPolicy::on_return, view, g, site, took);
  }
};

class PreemptGuard final : public Guard<PreemptPolicy> {
 public:
  using Guard::Guard;

  Duration sysmon_sleep_limit() const override {
    return call("sysmon_sleep_limit", &PreemptPolicy::sysmon_sleep_limit);
  }
  Duration force_after() const override {
    const Duration time = call("force_after", &PreemptPolicy::force_after);
    ledger().forces = time != forever;
    return time;
  }
  bool sets_slices() const override { return call("sets_slices", &PreemptPolicy::sets_slices); }
  Slice slice(const View& view, G& g) override {
    return call("slice", &PreemptPolicy::slice, view, g);
  }
  bool expired(const View& view, int p, Duration seen_for) override {
    return call("expired", &PreemptPolicy::expired, view, p, seen_for);
  }
};

}  // namespace

void guard_policies() {
  revise([](Entry& entry) {
    guard_with<PlacementGuard>(entry);
    guard_if_queue_policy(entry);
    guard_if_steal_policy(entry);
    guard_with<SpinGuard>(entry);
    guard_with<HandoffGuard>(entry);
    guard_with<PreemptGuard>(entry);
  });
}

}  // namespace gmplab::check
