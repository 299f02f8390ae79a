#pragma once

// Taking the P from a G that reaches no checkpoint.
//
// Go interrupts such a G and moves it off its thread. A C++ frame may hold a lock of the C library
// or the address of a thread-local at any instruction, so here the G stays on its M and only the P
// is taken. tied.hpp says how it gets one again. That is safe while the G runs its own code, and
// not while it is in the runtime. The two sides mirror each other, so one of them sees the other:
//
//     A G that calls the runtime (RuntimeCall):   Sysmon (`try_to_claim`):
//       1. says that it is in the runtime           1. puts a claim on the G's M
//       2. passes no barrier                        2. makes every thread pass a barrier
//       3. looks for a claim                        3. looks whether the G is in the runtime
//
// A G that computes is then held still by a signal, so that no more threads run than there are Ps,
// and is queued like any preempted G. A G that sleeps in the kernel gets no signal, which would
// only interrupt its call. It is treated as if it had made a blocking call. If a held G has a lock
// that others need, they fall asleep on it, lose their Ps in the same way, and it gets its turn.
//
// A run with a managed heap has no forced stops. Its collector needs every G at a checkpoint, since
// it cannot find the pointers on a stack.

#include <vector>

#include "scheduler/scheduler.hpp"

namespace gmplab::core {

/// Sysmon's side. Only its thread may use this.
class ForcedStops {
 public:
  explicit ForcedStops(Scheduler& s);

  /// For each round, and each P that runs a G: notes whether that G has been asked to stop.
  void watch(P& p, Time now);
  /// When `act` next has something to do.
  Time next_look() const { return std::min(next_take_, next_hold_); }
  void act(Time now);

 private:
  /// A request to stop, from when sysmon first saw it.
  struct Request {
    std::uint64_t tick = 0;
    Time since = never;
    M* m = nullptr;
    Duration cpu_time{0};
  };
  /// The M of a displaced G, which must not compute until it has a P.
  struct Displaced {
    M* m;
    Duration cpu_time;
  };

  /// Since when Gs have waited for a P that has begun no time slice.
  struct Standstill {
    std::uint64_t tick = 0;
    Time since = never;
  };

  /// How an attempt to take a P went.
  enum class Attempt : std::uint8_t {
    /// The M's claim is now `held` and its G displaced, so the P is sysmon's.
    claimed,
    /// The G was in the runtime, or had moved on. The next attempt may succeed.
    ill_timed,
    /// No more Gs can be displaced, as at the cap on threads.
    barred,
  };

  bool still_stands(const P& p, const Request& request) const;
  bool is_wanted(P& p, Time now) const;
  void take_ps(Time now);
  bool try_to_take(P& p, const Request& request);
  Attempt try_to_claim(M& m, P& p, const Request& request);
  bool try_to_count_displaced();
  void lift_holds();
  bool is_any_p_stuck(Time now);
  void hold_those_that_compute(Time now);

  Scheduler& s_;
  Actor& actor_;
  const Duration force_after_;
  std::vector<Request> requests_;
  Time next_take_ = never;
  std::vector<Displaced> displaced_;
  std::vector<Standstill> standstills_;
  Time next_hold_ = never;
  Duration hold_gap_{0};
};

}  // namespace gmplab::core
