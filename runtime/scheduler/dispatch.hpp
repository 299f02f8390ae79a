#pragma once

#include "scheduler/scheduler.hpp"

// The switches between an M's own stack and its Gs'.

namespace gmplab::core {

/// An M's life, like Go's `schedule`: finds a G and runs it, until the run is over.
void run_gs(M& m, const Assignment& first);

/// Switches from the running G to its M, which finishes the departure. Returns when the G runs
/// again, perhaps on another M.
void depart(M& m, const Departure& departure);

/// Asks the P to stop the G that it runs, if any, and to choose again. Any thread may call it.
void ask_to_stop(Actor& actor, P& p);
/// Whether this value of the P's `signal` stops its G at the next checkpoint.
bool asks_to_stop(const P& p, std::uint32_t signal);
inline bool is_asked_to_stop(const P& p) { return asks_to_stop(p, p.signal.load()); }
/// Does what the P's `signal` asks of the running G.
void obey_signal(M& m);
/// Preempts the running G if the slice that was set at dispatch is over.
void preempt_if_slice_is_over(M& m);
/// Lets the scheduler stop the running G, if it wants to. The G may be on another M afterwards.
/// Until there is something to do, it reads only what any thread may, and so needs no
/// `RuntimeCall`.
inline void pass_checkpoint(M& m) {
  const std::uint32_t signal = m.p->signal.load(std::memory_order_relaxed);
  if ((signal | m.claim.load(std::memory_order_relaxed)) != 0) return obey_signal(m);
  if (m.p->slice.in_use()) preempt_if_slice_is_over(m);
}
/// Asks the preempt policy for the length of the P's next slice, if it is one that sets slices.
inline void begin_slice(P& p, G& g) {
  if (!p.slice.in_use()) return;
  p.slice.begin(p.scheduler.policies.preempt->slice(p.view(Counter::hook_preempt_slice), g));
}

/// These record that a G begins or ceases to run without a switch, as around a blocking call.
void note_run(P& p, G& g);
void note_stop(P& p, G& g, policy::Stop why);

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
