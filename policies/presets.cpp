// A preset is a named list of settings and nothing more. The defaults of the policies that `gmp`
// names are Go's constants.

#include <gmplab/policy/registry.hpp>

namespace gmplab::policy {
namespace {

Overrides gmp_with(Overrides changes) {
  changes.insert({{"queue", "local"},
                  {"steal", "random"},
                  {"spin", "limited"},
                  {"handoff", "sysmon"},
                  {"preempt", "sysmon"},
                  {"placement", "none"}});
  return changes;
}

const RegisterPreset gmp("gmp", "Go's decisions: a queue for each P, stealing, spinning and sysmon",
                         gmp_with({}));

const RegisterPreset gm("gm", "Go 1.0: one lock, one queue, and each G handed to a woken thread",
                        {{"queue", "central"},
                         {"steal", "none"},
                         {"spin", "never"},
                         {"spin.wake", "never"},
                         {"handoff", "immediate"},
                         {"preempt", "none"},
                         {"poller.relay", "true"},
                         {"mutex.starvation", "86400s"},
                         {"placement", "none"}});

const RegisterPreset global("global", "gmp with the global queue as its only queue",
                            gmp_with({{"queue", "global"}}));

const RegisterPreset numa(
    "numa", "pinned, with a queue for each node and remote steals held back",
    gmp_with({{"queue", "node"}, {"steal", "nearest"}, {"placement", "compact"}}));

const RegisterPreset textbook(
    "textbook", "GMP as it is usually taught: no next slot, no 61st tick, handoff at once",
    gmp_with({{"queue.next_slot", "false"},
              {"queue.fair", "false"},
              {"queue.keep_new", "true"},
              {"queue.keep_polled", "false"},
              {"handoff", "immediate"}}));

const RegisterPreset partitioned(
    "partitioned", "a FIFO queue for each P, and no stealing",
    gmp_with({{"queue", "partitioned"}, {"steal", "none"}, {"spin", "never"}}));

}  // namespace
}  // namespace gmplab::policy
