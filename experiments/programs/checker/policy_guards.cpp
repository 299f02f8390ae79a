// Every hook of the six kinds of policy, with the range of its answer.

#include <fmt/format.h>

#include <algorithm>
#include <gmplab/policy.hpp>
#include <utility>

#include "checker/guards.hpp"
#include "checker/ledger.hpp"

namespace gmplab::check {
namespace {

using namespace policy;

/// The hooks that every kind has.
template <class Base>
class Guard : public Base {
 public:
  Guard(std::unique_ptr<Policy> inner, Author author, const Setup& setup)
      : procs_(setup.procs),
        author_(std::move(author)),
        inner_(static_cast<Base*>(inner.release())) {
    for (const Waiver waiver : Guard::waivers()) ledger().declared[waiver].push_back(author_.name);
  }
  ~Guard() override {
    const Hook hook(author_, "destructor");
    inner_.reset();
  }

  void on_run(const View& view, G& g) override {
    ledger().waiting.erase(g.id);
    call("on_run", &Base::on_run, view, g);
  }
  void on_stop(const View& view, G& g, Stop why) override {
    call("on_stop", &Base::on_stop, view, g, why);
  }
  void on_exit(const View& view, G& g) override { call("on_exit", &Base::on_exit, view, g); }
  void on_out_of_work(const View& view) override {
    call("on_out_of_work", &Base::on_out_of_work, view);
  }
  bool measures_run_time() const override {
    return call("measures_run_time", &Base::measures_run_time);
  }
  bool needs_sysmon() const override { return call("needs_sysmon", &Base::needs_sysmon); }
  std::vector<Waiver> waivers() const override { return call("waivers", &Base::waivers); }
  void report(std::map<std::string, std::uint64_t>& counters) const override {
    call("report", &Base::report, counters);
  }

 protected:
  template <class Member, class... Arguments>
  auto call(const char* hook, Member member, Arguments&&... arguments) const {
    return Hook(author_, hook)([&] { return (*inner_.*member)(arguments...); });
  }

  [[noreturn]] void reject(const char* hook, const std::string& deed) const {
    Hook(author_, hook).blame(Ending::bad_answer, deed);
  }

  /// Returns `index`, if it is that of one of `count` things.
  int existing(const char* hook, const char* thing, int index, int count) const {
    if (index >= 0 && index < count) return index;
    reject(hook, fmt::format("named {0} {1}, which does not exist: the last is {0} {2}", thing,
                             index, count - 1));
  }

  int procs_;
  Author author_;

 private:
  std::unique_ptr<Base> inner_;
};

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

class QueueGuard final : public Guard<QueuePolicy> {
 public:
  using Guard::Guard;

  Layout layout() const override { return layout_ = call("layout", &QueuePolicy::layout); }
  Reach reach(int p, int queue) const override {
    return call("reach", &QueuePolicy::reach, p, queue);
  }
  std::unique_ptr<LocalQueue> make_local(int p) override {
    return guard_made("make_local", &QueuePolicy::make_local, p);
  }
  std::unique_ptr<SharedQueue> make_shared(int queue) override {
    return guard_made("make_shared", &QueuePolicy::make_shared, queue);
  }

  Place place(const View& view, G& g, Reason reason) override {
    Hook::note_start();
    ledger().waiting[g.id] = {.since = ledger().placements++};
    const Place place = call("place", &QueuePolicy::place, view, g, reason);
    if (place.kind != Place::Kind::shared && place.kind != Place::Kind::woken_m) {
      ledger().last_local_placement = ledger().placements;
    }
    if (place.kind == Place::Kind::shared) existing_queue("place", place.index);
    if (place.kind == Place::Kind::inbox) existing("place", "P", place.index, procs_);
    if (place.kind == Place::Kind::woken_m && !layout_.lock_covers_idle_lists) {
      reject("place", "returned woken_m, which needs a layout with lock_covers_idle_lists");
    }
    return place;
  }
  bool runs_polled(const View& view, const G& g) override {
    return call("runs_polled", &QueuePolicy::runs_polled, view, g);
  }
  int overflow_queue(const View& view) override {
    return existing_queue("overflow_queue",
                          call("overflow_queue", &QueuePolicy::overflow_queue, view));
  }
  int overdue(const View& view, std::uint64_t tick) override {
    const int queue = call("overdue", &QueuePolicy::overdue, view, tick);
    return queue == none ? none : existing_queue("overdue", queue);
  }
  std::span<const Place> sources(const View& view) override {
    const std::span<const Place> places = call("sources", &QueuePolicy::sources, view);
    for (const Place place : places) {
      if (place.kind == Place::Kind::shared) {
        existing_queue("sources", place.index);
      } else if (place.kind != Place::Kind::next && place.kind != Place::Kind::local) {
        reject("sources", "named a place that is not `next`, `local` or `shared`");
      }
    }
    return places;
  }
  int batch(const View& view, int queued) override {
    const int count = call("batch", &QueuePolicy::batch, view, queued);
    if (count < 1) reject("batch", fmt::format("returned {}; it must be at least 1", count));
    return count;
  }
  Duration hold_back(const View& view, int queue) override {
    return call("hold_back", &QueuePolicy::hold_back, view, queue);
  }

 private:
  int existing_queue(const char* hook, int index) const {
    return existing(hook, "shared queue", index, layout_.shared_queues);
  }

  template <class Queue>
  std::unique_ptr<Queue> guard_made(const char* hook,
                                    std::unique_ptr<Queue> (QueuePolicy::*make)(int), int index) {
    std::unique_ptr<Queue> queue = call(hook, make, index);
    if (queue == nullptr) reject(hook, "returned null");
    return guarded(std::move(queue), author_, index);
  }

  mutable Layout layout_;
};

class StealGuard final : public Guard<StealPolicy> {
 public:
  using Guard::Guard;

  Reach reach(int thief, int victim) const override {
    const Reach reach = call("reach", &StealPolicy::reach, thief, victim);
    if (reach != Reach::none) passes_without_[thief][victim] = 0;
    return reach;
  }
  int passes() const override { return call("passes", &StealPolicy::passes); }
  bool takes_next_slot() const override {
    return call("takes_next_slot", &StealPolicy::takes_next_slot);
  }

  int victim(const View& view, int pass, int step) override {
    constexpr int endless = 100'000;
    if (step > endless) reject("victim", "never returns `none`, so a pass does not end");
    const int victim = call("victim", &StealPolicy::victim, view, pass, step);
    if (victim == none) {
      note_empty_pass(view);
    } else {
      note_named(view.p(), existing("victim", "P", victim, procs_));
    }
    return victim;
  }
  int amount(const View& view, int victim, int queued) override {
    const int count = call("amount", &StealPolicy::amount, view, victim, queued);
    if (count >= 1 && count <= queued) return count;
    reject("amount", fmt::format("returned {} for a victim with {} queued; it can be 1 to `queued`",
                                 count, queued));
  }
  Duration hold_back(const View& view, int victim) override {
    return call("hold_back", &StealPolicy::hold_back, view, victim);
  }
  Duration next_slot_wait(const View& view, int victim) override {
    return call("next_slot_wait", &StealPolicy::next_slot_wait, view, victim);
  }
  void on_steal(const View& view, int victim, int taken) override {
    call("on_steal", &StealPolicy::on_steal, view, victim, taken);
  }

 private:
  static constexpr int suspicious = 1000;

  void note_named(int thief, int victim) {
    const auto passes = passes_without_[thief].find(victim);
    if (passes == passes_without_[thief].end()) return;
    const bool suspected = std::exchange(passes->second, 0) >= suspicious;
    if (suspected && neglect_ == std::pair(thief, victim)) ledger().suspicions.erase(author_.name);
  }

  /// The report gives one example.
  void note_empty_pass(const View& view) {
    for (auto& [victim, passes] : passes_without_[view.p()]) {
      if (victim >= view.procs() || ++passes != suspicious) continue;
      neglect_ = {view.p(), victim};
      ledger().suspicions[author_.name] = fmt::format(
          "{}: `victim` has not named P {} to P {} in {} passes, although `reach` says it will",
          author_.name, victim, view.p(), suspicious);
    }
  }

  /// By thief, and by each victim that it reaches: the passes since that one was named.
  mutable std::map<int, std::map<int, int>> passes_without_;
  std::pair<int, int> neglect_;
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
};

class HandoffGuard final : public Guard<HandoffPolicy> {
 public:
  using Guard::Guard;

  int max_threads() const override { return call("max_threads", &HandoffPolicy::max_threads); }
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
  bool sets_slices() const override { return call("sets_slices", &PreemptPolicy::sets_slices); }
  Slice slice(const View& view, G& g) override {
    return call("slice", &PreemptPolicy::slice, view, g);
  }
  bool expired(const View& view, int p, Duration seen_for) override {
    return call("expired", &PreemptPolicy::expired, view, p, seen_for);
  }
};

template <class Guarded>
void wrap_if_of_kind(Entry& entry) {
  if (entry.kind != Guarded::kind) return;
  const Author author{entry.kind, fmt::format("{}={}", name_of(entry.kind), entry.name)};
  entry.make = [author, make = entry.make](const Setup& setup) {
    std::unique_ptr<Policy> inner = Hook(author, "constructor")([&] { return make(setup); });
    return std::make_unique<Guarded>(std::move(inner), author, setup);
  };
}

}  // namespace

void guard_policies() {
  revise([](Entry& entry) {
    wrap_if_of_kind<PlacementGuard>(entry);
    wrap_if_of_kind<QueueGuard>(entry);
    wrap_if_of_kind<StealGuard>(entry);
    wrap_if_of_kind<SpinGuard>(entry);
    wrap_if_of_kind<HandoffGuard>(entry);
    wrap_if_of_kind<PreemptGuard>(entry);
    entry.listens |= entry.kind == Kind::queue;  // The ledger has to hear of each G that runs.
  });
}

}  // namespace gmplab::check
