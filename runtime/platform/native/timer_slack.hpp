#pragma once

#include <sys/prctl.h>

#include <gmplab/time.hpp>

namespace gmplab::platform {

/// How late the kernel may end the calling thread's sleeps. A new thread inherits its creator's.
inline Duration timer_slack() { return Duration(prctl(PR_GET_TIMERSLACK)); }

/// Gives the calling thread this slack while it lives.
class ScopedTimerSlack {
 public:
  explicit ScopedTimerSlack(Duration slack) { set(slack); }
  ScopedTimerSlack(const ScopedTimerSlack&) = delete;
  ScopedTimerSlack& operator=(const ScopedTimerSlack&) = delete;
  ~ScopedTimerSlack() { set(previous_); }

 private:
  static void set(Duration slack) {
    prctl(PR_SET_TIMERSLACK, static_cast<unsigned long>(slack.count()));
  }

  Duration previous_ = timer_slack();
};

}  // namespace gmplab::platform
