// Gs that are hard to stop, and policies that stop them too readily.

#include <fmt/format.h>

#include <gmplab/gmplab.hpp>

#include "checker/evidence/ledger.hpp"
#include "checker/scenarios/progress.hpp"

namespace gmplab::check {
namespace {

using namespace std::chrono_literals;

/// Every P has a G that never calls the runtime again, and one more G is queued.
void outlast(const char* story, void (*pass_time)(Duration)) {
  if (!ledger().forces || ledger().max_threads < 2 * procs()) conclude(Ending::skipped);
  constexpr Duration patience = 5s;
  constexpr Duration step = 500ms;
  int started = 0;
  for (int p = procs() - 1; p >= 0; --p) {
    go({.p = p}, [&] {
      if (++started == procs()) {
        go([since = Clock::now()] {
          trial_result().waited = Clock::now() - since;
          conclude(Ending::passed);
        });
      }
      for (Duration spent{0}; spent < patience; spent += step) pass_time(step);
      trial_result().waited = patience;
      conclude_waiting(
          Ending::starvation,
          fmt::format(
              "a new G waited for {} behind {}, although the preempt policy has a `force_after`",
              to_string(patience), story),
          {policy::Waiver::behind_running, policy::Waiver::behind_newer});
    });
  }
  sleep_until(never);
}

/// Nothing is wrong with this program, so only the guards can end it early.
void compute_side_by_side(Random /*random*/, Duration /*turn*/) {
  const Time began = Clock::now();
  WaitGroup running;
  for (int i = 0; i < 2 * procs(); ++i) {
    running.go([] {
      work(500us);
      yield();
      work(500us);
    });
  }
  running.wait();
  trial_result().waited = Clock::now() - began;
  conclude(Ending::passed);
}

}  // namespace

std::vector<Progress> stopping_scenarios() {
  const auto loop = [](Random, Duration) {
    outlast("loops with no checkpoint", [](Duration time) { charge(time); });
  };
  const auto sleep = [](Random, Duration) {
    outlast("sleeps outside `blocking`", [](Duration time) { block_thread(time); });
  };
  return {{"stop/tight-loop", false, loop},
          {"stop/sleep", false, sleep},
          {.name = "stop/needless",
           .needs_spare_ps = false,
           .root = compute_side_by_side,
           .needs_exact_ticks = true}};
}

}  // namespace gmplab::check
