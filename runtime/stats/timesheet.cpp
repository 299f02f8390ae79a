#include "stats/timesheet.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace gmplab::core {
namespace {

// The mean gap between samples doubles after every so many. Short runs thus have enough, and in
// long ones they cost next to nothing.
constexpr std::uint64_t samples_per_doubling = 256;
constexpr std::uint64_t most_doublings = 8;

/// A sample longer than this lost its CPU, which says nothing of the spells that it stands for.
constexpr Duration longest_typical = std::chrono::microseconds(50);

constexpr std::size_t index_of(Activity activity) { return static_cast<std::size_t>(activity); }

Event turned(Activity from, Activity to) {
  return {.kind = Event::Kind::turned,
          .detail = static_cast<std::uint8_t>(to),
          .number = static_cast<int>(from)};
}

}  // namespace

[[gnu::flatten]] Activity Timesheet::turn_slowly(Activity next) {
  const platform::Unmetered watching;
  const Activity before = activity();
  if (next == before || turn_quickly(next)) return before;
  catch_up();
  if (before == Activity::running && next == Activity::scheduling) {
    begin_sample();
  } else {
    begin_timed(next);
  }
  pace_ = next == Activity::running ? Pace::running : Pace::other;
  return before;
}

void Timesheet::expect_delay() {
  const platform::Unmetered watching;
  catch_up();
  if (activity_ == Activity::scheduling) begin_timed(Activity::scheduling);
}

void Timesheet::catch_up() {
  if (pace_ != Pace::untimed) return;
  pace_ = Pace::other;
  activity_ = Activity::scheduling;
  weight_ = 0;
}

void Timesheet::begin_sample() {
  begin_timed(Activity::scheduling);
  if (!observer_.splits) {
    until_sample_ = std::numeric_limits<int>::max();
    return;
  }
  weight_ = gap_;
  if (!observer_.exact) {
    // At random, because a fixed gap would fall in step with a workload that repeats itself.
    const int mean = 1 << std::min(++samples_ / samples_per_doubling, most_doublings);
    gap_ = 1 + random_.below(2 * mean - 1);
  }
  until_sample_ = gap_;
}

void Timesheet::begin_timed(Activity next) {
  if (observer_.splits) {
    book(platform::stamp(), platform::take_throttled_time());
    weight_ = 1;
    if (next != activity_ && observer_.wants(turned(activity_, next))) log_turn(next);
  }
  activity_ = next;
}

[[gnu::noinline]] void Timesheet::log_turn(Activity next) {
  log_.note(turned(activity_, next), since_);
}

void Timesheet::book(Time now, Duration throttled) {
  const Duration whole = observer_.window.overlap(since_, now);
  const Duration spell = std::max(whole - throttled, Duration(0));
  since_ = std::max(since_, now);
  if (activity_ == Activity::retired) {
    spent_[index_of(activity_)] += whole;
    return;
  }
  throttled_ += whole - spell;
  if (activity_ != Activity::scheduling) {
    spent_[index_of(activity_)] += spell;
    return;
  }
  spent_[index_of(Activity::running)] += spell;
  if (weight_ == 0) return;
  const Duration untimed = std::clamp(spell - observer_.stamp_cost, Duration(0), longest_typical);
  spent_[index_of(Activity::scheduling)] += spell + (weight_ - 1) * untimed;
}

Timesheet::Split Timesheet::split(Time now) const {
  Timesheet closed = *this;
  closed.catch_up();
  closed.book(now, Duration(0));
  std::array<Duration, activity_names.size()> split{};
  // A thread learns a moment late that the window has opened or closed. Idle takes the difference.
  Duration left = observer_.window.overlap(Time(), now);
  const auto take = [&](Activity activity) {
    const Duration time = std::min(closed.spent_[index_of(activity)], left);
    left -= time;
    return time;
  };
  take(Activity::retired);
  const Duration throttled = std::min(throttled_, left);
  left -= throttled;
  for (const Activity activity : {Activity::running, Activity::searching, Activity::lock_wait,
                                  Activity::blocked, Activity::collector}) {
    split[index_of(activity)] = take(activity);
  }
  split[index_of(Activity::idle)] = left;

  Duration& running = split[index_of(Activity::running)];
  Duration& scheduling = split[index_of(Activity::scheduling)];
  scheduling = std::min(closed.spent_[index_of(Activity::scheduling)], running);
  running -= scheduling;
  return {split, throttled};
}

}  // namespace gmplab::core
