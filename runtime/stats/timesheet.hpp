#pragma once

// Where one P's time goes.
//
// A clock read costs as much as a switch, so the P cannot have one at every change of activity.
// But only one change is that frequent: between running a G and scheduling. Spells of scheduling
// are short and alike, so a random few stand for the rest. Spells of running are neither, and need
// no sample: they are what is left of the time that the P was busy. All other changes are timed.

#include <array>
#include <cstdint>
#include <gmplab/random.hpp>

#include "stats/log.hpp"

namespace gmplab::core {

/// Only the P's holder may use it.
class Timesheet {
 public:
  struct Split {
    std::array<Duration, activity_names.size()> by_activity{};
    /// The time for which a CPU quota held up the P's thread, whatever that was doing.
    Duration throttled{0};
  };

  Timesheet(const Observer& observer, Log& log, Random random)
      : observer_(observer), log_(log), random_(random) {}

  Activity activity() const { return pace_ == Pace::untimed ? Activity::scheduling : activity_; }
  /// When it last read the clock: in an exact sheet, when the present activity began.
  Time since() const { return since_; }

  [[gnu::always_inline]] void turn_to(Activity next) {
    if (platform::is_metered || !turn_quickly(next)) [[unlikely]] {
      turn_slowly(next);
    }
  }
  /// Returns the activity so far, for the `turn_to` that ends this spell.
  [[gnu::always_inline]] Activity begin_scheduling() {
    if (!platform::is_metered && turn_quickly(Activity::scheduling)) [[likely]] {
      return Activity::running;
    }
    return turn_slowly(Activity::scheduling);
  }
  /// Scheduling is about to take far longer than usual, which is not to be left to a sample.
  void expect_delay();

  /// After the run. It adds up to the window, less the time that the P was retired.
  Split split(Time now) const;
  std::uint64_t samples() const { return samples_; }

 private:
  /// The two states between which the P turns without a look at the clock, and all the others.
  enum class Pace : std::uint8_t { running, untimed, other };

  /// False if this turn is one to be timed, or no turn at all. It is then still to be made.
  [[gnu::always_inline]] bool turn_quickly(Activity next) {
    if (next == Activity::running && pace_ == Pace::untimed) [[likely]] {
      pace_ = Pace::running;
      return true;
    }
    if (next != Activity::scheduling || pace_ != Pace::running || --until_sample_ <= 0)
      return false;
    pace_ = Pace::untimed;
    return true;
  }
  /// Makes any turn, and returns the activity so far. In metered code it is the only way, since
  /// `turn_quickly` would there call a hook for each of its steps.
  Activity turn_slowly(Activity next);
  /// Makes `activity_` and `weight_` show an untimed spell, which only `pace_` has noted.
  void catch_up();
  void begin_sample();
  void begin_timed(Activity next);
  void log_turn(Activity next);
  void book(Time now, Duration throttled);

  Pace pace_ = Pace::other;
  Activity activity_ = Activity::idle;
  /// How many spells of scheduling the present one stands for; 0 if it is not being timed.
  int weight_ = 0;
  int until_sample_ = 1;
  int gap_ = 1;
  Time since_;
  const Observer& observer_;
  /// By activity, but that `running` has the scheduling too.
  std::array<Duration, activity_names.size() + 1> spent_{};
  Duration throttled_{0};
  std::uint64_t samples_ = 0;
  Log& log_;
  Random random_;
};

}  // namespace gmplab::core
