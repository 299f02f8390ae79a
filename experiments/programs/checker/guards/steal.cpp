// Checks a steal policy's answers, and notes a victim that it never names.

#include "checker/guards/guard.hpp"

namespace gmplab::check {
namespace {

using namespace policy;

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
  bool sorts_by_hold_back() const override {
    return call("sorts_by_hold_back", &StealPolicy::sorts_by_hold_back);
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
  Duration nap(const View& view, int victim) override {
    return call("nap", &StealPolicy::nap, view, victim);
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
    if (suspected && neglect_ == std::pair(thief, victim)) ledger().suspicions.erase(owner_.name);
  }

  /// Counts a pass against every victim that was not idle. The report names only one victim that
  /// was left out.
  void note_empty_pass(const View& view) {
    for (auto& [victim, passes] : passes_without_[view.p()]) {
      if (view.first_not_idle(victim) != victim || ++passes != suspicious) continue;
      neglect_ = {view.p(), victim};
      ledger().suspicions[owner_.name] = fmt::format(
          "{}: `victim` has not named P {} to P {} in {} passes, although `reach` says it will",
          owner_.name, victim, view.p(), suspicious);
    }
  }

  /// For each thief and each victim that it can reach: the passes since that victim was last named.
  mutable std::map<int, std::map<int, int>> passes_without_;
  std::pair<int, int> neglect_;
};

}  // namespace

void guard_if_steal_policy(Entry& entry) { guard_with<StealGuard>(entry); }

}  // namespace gmplab::check
