#pragma once

#include "scheduler/scheduler.hpp"

// The switches between an M's own stack and its Gs'.

namespace gmplab::core {

/// An M's life, like Go's `schedule`: finds a G and runs it, until the run is over.
void run_gs(M& m, const Assignment& first);

/// Switches from the running G to its M, which finishes the departure. Returns when the G runs
/// again, perhaps on another M.
void depart(M& m, const Departure& departure);

/// Does what the P's `signal` asks of the running G.
void obey_signal(M& m);
/// Preempts the running G if the slice that was set at dispatch is over.
void preempt_if_slice_is_over(M& m);
/// Lets the scheduler stop the running G, if it wants to. The G may be on another M afterwards.
inline void pass_checkpoint(M& m) {
  if (m.p->signal.load(std::memory_order_relaxed) != 0) return obey_signal(m);
  if (m.p->slice.in_use()) preempt_if_slice_is_over(m);
}
/// Asks the preempt policy for the length of the P's next slice, if it is one that sets slices.
inline void begin_slice(P& p, G& g) {
  if (p.slice.in_use()) p.slice.begin(p.scheduler.policies.preempt->slice(p.view(), g));
}

/// These record that the M's G begins or ceases to run without a switch, as around a blocking call.
void note_run(M& m, G& g);
void note_stop(M& m, G& g, policy::Stop why);

[[noreturn]] void refuse_caller(const char* call);
/// The M of the calling G. Null outside a G, and during its blocking calls.
inline M* m_if_running() {
  M* m = current_m();
  return m != nullptr && m->g != nullptr && m->p != nullptr ? m : nullptr;
}
/// The same, but throws std::logic_error, naming `call`, for any other caller.
inline M& running_m(const char* call) {
  M* m = m_if_running();
  if (m == nullptr) refuse_caller(call);
  return *m;
}

}  // namespace gmplab::core
