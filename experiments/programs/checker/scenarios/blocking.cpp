// As many Gs as Ps make a blocking call that stands for a read of a pipe, whose writer is queued.

#include <fmt/format.h>

#include <gmplab/gmplab.hpp>

#include "checker/ledger.hpp"
#include "checker/scenarios/progress.hpp"

namespace gmplab::check {
namespace {

using namespace std::chrono_literals;

constexpr Duration long_call = 1s;

[[noreturn]] void give_up() {
  outcome().waited = long_call;
  conclude_waiting(
      Ending::stall,
      fmt::format("a blocking call kept its P for {} from the queued G that it waited for",
                  to_string(long_call)),
      {policy::Waiver::behind_call});
}

/// One site for all calls, so that a policy that learns from the short ones is misled. The long one
/// gives up before it returns, since the writer may run as it does.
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
          outcome().waited = Clock::now() - since;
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
