#pragma once

#include <gmplab/settings.hpp>

namespace gmplab::core {

/// The values of the core's own settings, looked up once. policy/core_parameters.cpp describes
/// each.
struct CoreSettings {
  explicit CoreSettings(const Settings& settings)
      : sample_period(settings.text("stats") == "off"    ? 0
                      : settings.text("stats") == "full" ? 1
                                                         : settings.count("stats.period")),
        verify(settings.boolean("verify")),
        free_batch(settings.count("free_list.batch")),
        lock_spins(settings.count("lock.spins")),
        solo_after(settings.count("solo.after")),
        mutex_spins(settings.count("mutex.spins")),
        mutex_starvation(settings.duration("mutex.starvation")),
        pauses(settings.count("lock.pauses")),
        timer_resolution(settings.duration("timers.resolution")),
        sysmon_sleep(settings.duration("sysmon.sleep")),
        sysmon_max_sleep(settings.duration("sysmon.max_sleep")),
        sysmon_patience(settings.count("sysmon.patience")),
        shortest_tick(settings.duration("ticks.shortest")),
        stall_after(settings.duration("stall.after")),
        deadlock_after(settings.duration("stall.deadlock")),
        poll_period(settings.duration("sysmon.poll")),
        poll_relay(settings.boolean("poller.relay")),
        world_retry(settings.duration("world.retry")),
        schedtrace_period(settings.duration("schedtrace")) {}

  /// One event in this many is timed; 0 for none.
  int sample_period;
  bool verify;
  int free_batch;
  int lock_spins;
  /// 0 if there are to be no solos.
  int solo_after;
  int mutex_spins;
  Duration mutex_starvation;
  int pauses;
  Duration timer_resolution;
  Duration sysmon_sleep;
  Duration sysmon_max_sleep;
  int sysmon_patience;
  Duration shortest_tick;
  Duration stall_after;
  Duration deadlock_after;
  Duration poll_period;
  bool poll_relay;
  Duration world_retry;
  /// 0 if no lines are to be printed.
  Duration schedtrace_period;
};

}  // namespace gmplab::core
