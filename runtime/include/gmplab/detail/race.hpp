#pragma once

#include <gmplab/detail/park.hpp>
#include <gmplab/time.hpp>

namespace gmplab::detail {

/// A wait that any of several wakers, or a deadline, can end. It lives on the waiting G's stack.
///
/// The G lists the race with each waker, calls `wait`, and then takes it off those lists under
/// their locks. A waker calls `claim` under its list's lock. The one that wins hands over what it
/// has and calls `finish`, for which it needs no lock.
class Race {
 public:
  static constexpr int timed_out = -2;

  /// Throws std::logic_error unless the caller is a G that can park.
  Race();

  /// True for one caller only. A waker's `entrant` is not negative.
  bool claim(int entrant) {
    int nobody = open;
    return winner_.compare_exchange_strong(nobody, entrant);
  }
  /// The G, for the caller to make runnable; null if it has not parked, and now will not.
  /// The race may be gone on return.
  [[nodiscard]] core::G* finish();

  /// Parks until a waker has finished, or until `deadline`. Returns the winner, or `timed_out`.
  int wait(WaitReason reason, Time deadline = never);

 private:
  static constexpr int open = -1;

  platform::Atomic<int> winner_{open};
  Lock lock_{Lock::Guards::program};
  bool parked_ = false;
  bool finished_ = false;
  core::G* g_;
};

}  // namespace gmplab::detail
