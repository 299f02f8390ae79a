#pragma once

#include "scheduler/scheduler.hpp"
#include "scheduler/watchdog.hpp"

namespace gmplab::core {

/// Makes sysmon's rounds on the calling thread, which holds no P, until the run is stopped.
void run_sysmon(Scheduler& s, Watchdog& watchdog);

/// Cuts sysmon's sleep short.
inline void rouse_sysmon(Scheduler& s) {
  s.sysmon.bell.fetch_add(1);
  platform::futex_wake(s.sysmon.bell);
}

}  // namespace gmplab::core
