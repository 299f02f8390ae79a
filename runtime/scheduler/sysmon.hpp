#pragma once

#include <optional>
#include <vector>

#include "scheduler/forced_stops.hpp"
#include "scheduler/scheduler.hpp"
#include "scheduler/ticks.hpp"

namespace gmplab::core {

/// Sysmon looks after the Ps whose Ms cannot. In each of its rounds it asks Gs that have run for
/// too long to stop, and takes Ps away from blocking calls and from Gs that do not stop. It sleeps
/// longer between rounds while there is nothing to take, and dozes while every P is idle. It also
/// asks again for refused threads, polls a neglected network, forces collections, and makes the
/// policies' ticks unless a dispatcher does. Its thread holds no P.
class Sysmon {
 public:
  Sysmon(Scheduler& s, Time now);

  /// Sleeps until sysmon has something to do, or until `at_latest`. False if the run is over.
  bool sleep(Time now, Time at_latest);
  /// Does whatever is due.
  void act(Time now);

 private:
  /// How long sysmon has seen one of a P's counts stand still.
  struct Sighting {
    void see(std::uint64_t seen, Time now) {
      if (times == 0 || seen != count) *this = {.count = seen, .since = now};
      ++times;
    }

    std::uint64_t count = 0;
    Time since;
    int times = 0;
  };
  struct Watched {
    Sighting slice;
    Sighting call;
  };

  void make_round(Time now);
  void plan_round(Time now, bool alert);
  bool doze_if_all_idle(Time now);
  bool doze_has_ended();
  bool inspect(P& p, Time now);
  void retry_threads(Time now);
  Time next_poll_or_cycle(Time now) const;

  Scheduler& s_;
  Actor& actor_;
  const Duration longest_sleep_;
  std::vector<Watched> watched_;
  ForcedStops forced_stops_;
  std::optional<Ticks> ticks_;
  Duration sleep_{0};
  std::int64_t rounds_without_retake_ = 0;
  Time next_round_ = never;
  Duration retry_gap_{0};
  Time next_retry_ = never;
  bool dozing_ = false;
};

}  // namespace gmplab::core
