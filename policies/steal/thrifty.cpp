// Go's order of victims, for a thief that learns when stealing does not pay. Moving a G to another
// core takes longer than a tiny G runs, and each look at a busy P's queues slows that P down. So
// after a steal that gave it too little to do, or a wait for a next slot that the victim emptied
// itself, a thief sleeps longer before it tries again. The victim then runs as if it were alone.
//
// It sleeps longer than Go's thief only while one P is busy. With more, it has others to rob.
//
// Wins where one G spawns tiny ones, or Gs take turns. Loses up to `longest_nap` when such a phase
// ends in Gs that are worth stealing, or other work arrives in the middle of it.

#include <algorithm>
#include <gmplab/policy/bases/tunable_steal.hpp>
#include <gmplab/policy/random_order.hpp>
#include <utility>

namespace gmplab::policy {
namespace {

class Thrifty final : public TunableSteal {
 public:
  explicit Thrifty(const Setup& setup)
      : TunableSteal(setup),
        worthwhile_(setup.settings.duration("worthwhile")),
        longest_nap_(setup.settings.duration("longest_nap")),
        order_(setup.procs),
        habits_(setup.procs) {}

  int victim(const View& view, int pass, int step) override {
    Habit& habit = habits_[view.p()];
    judge_last_try(view, habit);
    if (pass == 0 && step == 0) habit.has_napped = false;
    if (step == 0) order_.restart(view);
    return order_.next(view);
  }

  Duration nap(const View& view, int /*victim*/) override {
    Habit& habit = habits_[view.p()];
    return nap_after(view, habit, habit.poor_steals);
  }

  Duration next_slot_wait(const View& view, int victim) override {
    Habit& habit = habits_[view.p()];
    judge_last_try(view, habit);
    habit.awaits_slot = true;
    return std::max(TunableSteal::next_slot_wait(view, victim),
                    nap_after(view, habit, habit.vain_waits));
  }

  void on_steal(const View& view, int /*victim*/, int taken) override {
    Habit& habit = habits_[view.p()];
    if (std::exchange(habit.awaits_slot, false)) return note_success(habit.vain_waits);
    habit.pays_from = view.now() + taken * worthwhile_;
  }

 private:
  /// A few failures cost no sleep. From there on, each step of a score doubles the nap.
  static constexpr int forgiven = 4;
  static constexpr int highest_score = 8;

  struct Habit {
    // Scores, which rise with failures and fall with successes.
    int poor_steals = 0;
    int vain_waits = 0;
    /// Its last steal has paid if the P is still busy at this time.
    Time pays_from = never;
    bool awaits_slot = false;
    bool has_napped = false;
  };

  static void note_failure(int& score) { score = std::min(score + 2, highest_score); }
  static void note_success(int& score) { score = std::max(score - 1, 0); }

  static void judge_last_try(const View& view, Habit& habit) {
    if (std::exchange(habit.awaits_slot, false)) note_failure(habit.vain_waits);
    if (habit.pays_from == never) return;
    if (view.now() >= std::exchange(habit.pays_from, never)) return note_success(habit.poor_steals);
    note_failure(habit.poor_steals);
  }

  /// A search has one nap at most, so that the thief comes back to the shared queue and the
  /// network.
  Duration nap_after(const View& view, Habit& habit, int score) const {
    if (score <= forgiven || habit.has_napped) return Duration(0);
    const int busy = view.procs() - view.idle_ps() - view.parked_ps() - view.spinning_ms();
    if (busy > 1) return Duration(0);
    habit.has_napped = true;
    return longest_nap_ / (1 << (highest_score - score));
  }

  Duration worthwhile_;
  Duration longest_nap_;
  RandomOrder order_;
  PerP<Habit> habits_;
};

const Register<Thrifty> registered(
    "thrifty", "a random order, and sleeps that grow while stealing does not pay",
    {Parameter::duration("worthwhile", "1us", "0ns", "1s",
                         "a steal has paid if each G that it took kept the thief busy this long"),
     Parameter::duration("longest_nap", "500us", "0ns", "1s",
                         "the longest that a thief sleeps before it steals")});

}  // namespace
}  // namespace gmplab::policy
