// Operations of the whole runtime. docs/internals/microbenchmarks.md says what one operation is in
// each.

#include <semaphore.h>

#include "micro.hpp"

namespace gmplab::micro {
namespace {

/// Two Gs share the timed loop, which is safe on one P. Each yield is one operation.
void switch_gs(State& state) {
  bool running = true;
  const auto take_turns = [&] {
    while ((running = running && state.KeepRunning())) yield();
  };
  WaitGroup partner(1);
  go([&] {
    take_turns();
    partner.done();
  });
  take_turns();
  partner.wait();
}
const OnRuntime switches("switch", switch_gs, {.procs = {1}, .counters = {"yields", "dispatches"}});

/// Each batch is waited for, so that the time covers a G's whole life and not only its queueing.
void spawn_gs(State& state) {
  constexpr int batch = 100;
  WaitGroup running;
  while (state.KeepRunningBatch(batch)) {
    running.add(batch);
    for (int g = 0; g < batch; ++g) go([&] { running.done(); });
    running.wait();
  }
}
const OnRuntime spawns("spawn", spawn_gs, {.counters = {"spawns", "wakes"}});

/// The root holds its P and passes no checkpoint until its child has run, so a thief must run it.
void have_gs_stolen(State& state) {
  Atomic<std::uint32_t> ran;

  while (state.KeepRunning()) {
    ran.store(0);
    go([&] { ran.store(1); });
    platform::spin_while(ran, 0);
  }
}
const OnRuntime steals("steal", have_gs_stolen,
                       {.presets = {"gmp", "numa"},
                        .procs = {2},
                        .settings = {{"preempt", "none"}},
                        .counters = {"steals", "wakes"}});
const OnRuntime steals_by_spinner("steal_spinning", have_gs_stolen,
                                  {.presets = {"gmp", "numa"},
                                   .procs = {2},
                                   .settings = {{"preempt", "none"},
                                                {"queue.next_slot", "false"},
                                                {"spin", "timed"},
                                                {"spin.time", "10ms"}},
                                   .counters = {"steals", "wakes"}});

/// A round trip is two messages.
void exchange_messages(State& state) {
  const Chan<int> ping;
  const Chan<int> pong;
  go([ping, pong] {
    while (const std::optional<int> value = ping.recv()) pong.send(*value);
  });
  while (state.KeepRunningBatch(2)) {
    ping.send(1);
    pong.recv();
  }
  ping.close();
}
const OnRuntime channels("channel", exchange_messages, {.counters = {"parks", "wakes"}});

void call_without_blocking(State& state) {
  while (state.KeepRunning()) blocking([] {});
}
const OnRuntime short_calls("blocking", call_without_blocking,
                            {.procs = {1}, .counters = {"blocking_calls", "handoffs"}});

/// On one P, the call can end only once another M has been given the P and has run the queued G.
/// A preemption would let that G run before the call.
void hand_off(State& state) {
  sem_t released;
  sem_init(&released, /*pshared=*/0, /*value=*/0);
  while (state.KeepRunning()) {
    go([&] { sem_post(&released); });
    blocking([&] { sem_wait(&released); });
  }
  sem_destroy(&released);
}
const OnRuntime handoffs("handoff", hand_off,
                         {.procs = {1},
                          .settings = {{"preempt", "none"}},
                          .counters = {"handoffs", "wakes"}});

}  // namespace
}  // namespace gmplab::micro
