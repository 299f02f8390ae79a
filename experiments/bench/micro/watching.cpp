// What the statistics and the trace cost. docs/guides/time-split.md and docs/guides/tracing.md read
// the rows.

#include <atomic>

#include "micro.hpp"
#include "scheduler/state/m.hpp"

namespace gmplab::micro {
namespace {

/// Each operation is a yield of the only G, and whatever `more` does.
template <class More>
void yield_and(State& state, More more) {
  while (state.KeepRunning()) {
    more();
    yield();
  }
}

void only_yield(State& state) {
  yield_and(state, [] {});
}

void yield_after_work(State& state) {
  yield_and(state, [] { work(std::chrono::microseconds(1)); });
}

/// No build lacks the trace, so what it costs when off is seen by having more of it.
void yield_after_unheard_events(State& state) {
  core::Log& log = core::current_m()->p->log;
  yield_and(state, [&] {
#pragma GCC unroll 20
    for (int event = 0; event < 1000; ++event) {
      log.note({.kind = core::Event::Kind::readied});
      std::atomic_signal_fence(std::memory_order_seq_cst);  // Each has to ask again.
    }
  });
}

OnRuntime::Options with(const char* stats) {
  return {.presets = {"gmp"}, .procs = {1}, .settings = {{"stats", stats}}, .counters = {"yields"}};
}

/// So few operations that no event is dropped.
const OnRuntime::Options traced = {
    .presets = {"gmp"},
    .procs = {1},
    .settings = {{"trace.file", "/dev/null"}, {"trace.events", "200000"}},
    .counters = {"trace_events", "trace_dropped"},
    .operations = 20'000};

const std::array rows = {
    OnRuntime("watch/yield/off", only_yield, with("off")),
    OnRuntime("watch/yield/sampled", only_yield, with("sampled")),
    OnRuntime("watch/yield/full", only_yield, with("full")),
    OnRuntime("watch/yield/traced", only_yield, traced),
    OnRuntime("watch/yield/unheard", yield_after_unheard_events, with("sampled")),
    OnRuntime("watch/1us/off", yield_after_work, with("off")),
    OnRuntime("watch/1us/sampled", yield_after_work, with("sampled")),
    OnRuntime("watch/1us/full", yield_after_work, with("full")),
    OnRuntime("watch/1us/traced", yield_after_work, traced),
};

}  // namespace
}  // namespace gmplab::micro
