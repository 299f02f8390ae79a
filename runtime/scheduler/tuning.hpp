#pragma once

#include <gmplab/settings.hpp>

namespace gmplab::core {

/// The core's own settings, looked up once. `policy::core_parameters` describes them.
struct Tuning {
  explicit Tuning(const Settings& settings);

  /// One event in this many is timed; 0 for none.
  int sample_period;
  bool verify;
  int free_batch;
  int lock_spins;
  int mutex_spins;
  Duration mutex_starvation;
  int pauses;
  Duration timer_resolution;
  Duration sysmon_sleep;
  Duration sysmon_max_sleep;
  int sysmon_patience;
  Duration stall_after;
  Duration deadlock_after;
  Duration poll_period;
  bool poll_relay;
  Duration world_retry;
  /// 0 for no trace.
  Duration trace_period;
};

std::vector<Parameter> net_parameters();
std::vector<Parameter> gc_parameters();

}  // namespace gmplab::core
