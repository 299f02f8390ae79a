#pragma once

#include <gmplab/policy/bases/one_queue.hpp>
#include <gmplab/policy/heap.hpp>

namespace gmplab::policy {

/// One shared heap, from which the most urgent G comes first. With `preemptive`, a G that finds no
/// P free also takes the place of the least urgent G that is running, if it is more urgent than
/// that.
class RankedQueue : public OneQueue {
 public:
  static std::vector<Parameter> parameters() {
    return {Parameter::boolean("preemptive", false,
                               "whether a G that becomes runnable stops a less urgent one")};
  }

  explicit RankedQueue(const Setup& setup) : preemptive_(setup.settings.boolean("preemptive")) {}

  std::unique_ptr<SharedQueue> make_shared(int /*queue*/) override {
    return std::make_unique<Heap>([this](const G& g) { return rank(g.priority, g.deadline); });
  }

  Place place(const View& view, G& g, Reason reason) override {
    // The P of a G that steps aside is about to choose the most urgent G anyway.
    const bool steps_aside =
        reason == Reason::yielded || reason == Reason::preempted || reason == Reason::stepped_back;
    if (!preemptive_ || steps_aside) return Place::shared();
    if (view.idle_ps() + view.spinning_ms() > view.queued_shared(0)) return Place::shared();
    return Place::shared().stopping(p_to_stop(view, rank(g.priority, g.deadline)));
  }

  bool runs_polled(const View& /*view*/, const G& /*g*/) override { return false; }
  bool watches_running_gs() const override { return preemptive_; }
  std::vector<Waiver> waivers() const override { return {Waiver::behind_urgent}; }

 private:
  /// Lower is more urgent.
  virtual std::int64_t rank(int priority, Time deadline) const = 0;

  int p_to_stop(const View& view, std::int64_t to_beat) const {
    int least_urgent = none;
    int between_gs = none;
    for (int p = 0; p < view.procs(); ++p) {
      const std::optional<RunningG> g = view.running(p);
      if (!g || g->turn == RunningG::Turn::asked_to_stop) continue;
      // Such a P may have chosen its next G just before the new one reaches the queue.
      if (g->turn == RunningG::Turn::over) {
        between_gs = p;
      } else if (const std::int64_t its = rank(g->priority, g->deadline); its > to_beat) {
        least_urgent = p;
        to_beat = its;
      }
    }
    return least_urgent != none ? least_urgent : between_gs;
  }

  bool preemptive_;
};

}  // namespace gmplab::policy
