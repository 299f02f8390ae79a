#include "diagnostics/schedtrace.hpp"

#include <fmt/format.h>

#include <cstdio>

namespace gmplab::core {

void SchedTrace::print_if_due(Time now) {
  if (now < next_line_) return;
  const Duration period = s_.settings.schedtrace_period;
  next_line_ += ((now - next_line_) / period + 1) * period;

  const int procs = s_.procs();
  int shared = 0;
  for (const auto& queue : s_.shared) shared += queue->size();
  std::string lengths;
  std::string ticks;
  for (int id = 0; id < procs; ++id) {
    const P& p = *s_.ps[id];
    lengths += fmt::format("{} ", p.local->size() + p.inbox.size());
    ticks += fmt::format("{} ", p.tick.load());
  }
  HeldIdleLock held(s_.idle_lock);
  const std::size_t idle_ps = s_.idle.ps(held).size();
  const std::size_t idle_ms = s_.idle.ms(held).size();
  const int threads = s_.threads.running(held) + 1;  // Go counts sysmon.
  held.unlock();

  fmt::print(stderr,
             "SCHED {}ms: gomaxprocs={} idleprocs={} threads={} spinningthreads={} needspinning=0 "
             "idlethreads={} runqueue={} [ {}] schedticks=[ {}]\n",
             (now - start_) / std::chrono::milliseconds(1), procs, idle_ps, threads,
             s_.everyone().spinning.load(), idle_ms, shared, lengths, ticks);
}

}  // namespace gmplab::core
