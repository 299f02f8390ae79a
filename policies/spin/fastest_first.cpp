// Go's spinning, on a machine with fast and slow cores. New work wakes the fastest idle P. And
// while a fast P is idle, a G that has run for long on a slow one is moved, by parking that P for
// one tick. After Linux's asymmetric packing and its migration of misfit tasks. It needs pinned Ps.
//
// Wins over other pinned schedulers when fewer Gs can run than there are Ps, as at low load and at
// the end of a parallel phase. Loses the warm caches of the P that went idle last, and gains
// nothing over unpinned threads, which the kernel keeps on fast cores by itself.
//
// Linux weighs each task's recent use of the CPU, and energy too. Here only the present turn
// counts.

#include <algorithm>
#include <gmplab/policy/actions.hpp>
#include <ranges>

#include "limited.hpp"

namespace gmplab::policy {
namespace {

class FastestFirst final : public LimitedSpin {
 public:
  explicit FastestFirst(const Setup& setup)
      : LimitedSpin(setup), move_after_(setup.settings.duration("move_after")) {}

  bool chooses_idle_p() const override { return true; }
  int choose_idle_p(const View& view, std::span<const int> ps) override {
    return std::ranges::max(ps | std::views::reverse, {}, [&](int p) { return view.speed_of(p); });
  }

  TickPlan tick_plan() const override { return {.period = move_after_ / 2}; }
  bool watches_running_gs() const override { return true; }

  void on_tick(const View& view, Actions& actions) override {
    for (const int p : std::exchange(parked_, {})) actions.grant(p);
    std::vector<double> free_speeds;
    for (int p = 0; p < view.procs(); ++p) {
      if (view.is_idle(p)) free_speeds.push_back(view.speed_of(p));
    }
    std::ranges::sort(free_speeds);

    const Time began_by = view.now() - move_after_;
    for (int p = 0; p < view.procs() && !free_speeds.empty(); ++p) {
      if (view.speed_of(p) >= free_speeds.back()) continue;
      const std::optional<RunningG> g = view.running(p);
      if (!g || g->since > began_by || !actions.park(p)) continue;
      parked_.push_back(p);
      free_speeds.pop_back();
    }
  }

 private:
  Duration move_after_;
  /// Only the tick uses it.
  alignas(platform::cache_line) std::vector<int> parked_;
};

const Register<FastestFirst> registered(
    "fastest-first", "as limited, but work goes to fast cores before slow ones",
    {Parameter::duration("move_after", "500us", "10us", "10s",
                         "how long a G runs on a slow core before it moves to an idle fast one")});

}  // namespace
}  // namespace gmplab::policy
