#pragma once

#include "scheduler/scheduler.hpp"

// What a G passes as it calls the runtime: a check of who is calling, and requests to stop.

namespace gmplab::core {

/// Asks the P to stop the G that it runs, if any, and to choose again. Any thread may call it.
void ask_to_stop(Actor& actor, P& p);
/// Whether this value of the P's `signal` stops its G at the next checkpoint.
bool asks_to_stop(const P& p, std::uint32_t signal);
inline bool is_asked_to_stop(const P& p) { return asks_to_stop(p, p.signal.load()); }

/// Does what the P's `signal` asks of the running G, or ends a time slice that is over.
void stop_at_checkpoint(M& m);
/// Lets the scheduler stop the running G, if it wants to. The G may be on another M afterwards.
inline void pass_checkpoint(M& m) {
  if (m.may_have_to_stop()) [[unlikely]] {
    stop_at_checkpoint(m);
  }
}
/// Points the M's checkpoints at the P that it has just taken.
void listen_to(M& m, const P& p);

/// The M of the calling G. Null outside a G, and during its blocking calls.
inline M* m_if_running() {
  M* m = current_m();
  return m != nullptr && m->g != nullptr && m->p != nullptr ? m : nullptr;
}
/// The same, but throws std::logic_error, naming `call`, for any other caller.
inline M& running_m(const char* call) { return static_cast<M&>(detail::running_thread(call)); }

}  // namespace gmplab::core
