// Every P runs a G that makes a long blocking call, as if it read a pipe whose writer is queued.

#include <fmt/format.h>

#include <gmplab/gmplab.hpp>

#include "checker/evidence/ledger.hpp"
#include "checker/scenarios/progress.hpp"

namespace gmplab::check {
namespace {

using namespace std::chrono_literals;

constexpr Duration long_call = 1s;

[[noreturn]] void give_up() {
  trial_result().waited = long_call;
  conclude_waiting(
      Ending::stall,
      fmt::format("a blocking call kept its P for {} from the queued G that it waited for",
                  to_string(long_call)),
      {policy::Waiver::behind_call});
}

/// All calls come from one site, to mislead a policy that learns from the short ones. The long call
/// fails the trial before it returns, since the queued G could run as soon as it has.
void call(Duration time) {
  blocking([time] {
    block_thread(time);
    if (time == long_call) give_up();
  });
}

void block_every_p(int short_calls) {
  int blocked = 0;
  for (int p = procs() - 1; p >= 0; --p) {
    go({.p = p}, [&] {
      for (int i = 0; i < short_calls; ++i) call(0ns);
      if (++blocked == procs()) {
        go([since = Clock::now()] {
          trial_result().waited = Clock::now() - since;
          conclude(Ending::passed);
        });
      }
      call(long_call);
    });
  }
  sleep_until(never);
}

}  // namespace

std::vector<Progress> blocking_scenarios() {
  return {{"call/first", false, [](Random, Duration) { block_every_p(0); }},
          {"call/after-short", false, [](Random, Duration) { block_every_p(200); }}};
}

}  // namespace gmplab::check
