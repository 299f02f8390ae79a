#pragma once

#include <sys/prctl.h>

#include <gmplab/time.hpp>

namespace gmplab::platform {

/// How late the kernel may end the calling thread's sleeps. A new thread inherits its creator's.
inline Duration timer_slack() { return Duration(prctl(PR_GET_TIMERSLACK)); }

inline void set_timer_slack(Duration slack) {
  prctl(PR_SET_TIMERSLACK, static_cast<unsigned long>(slack.count()));
}

}  // namespace gmplab::platform
