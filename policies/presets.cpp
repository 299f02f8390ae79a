// A preset is a named list of settings and nothing more. The defaults of the policies that `gmp`
// names are Go's constants.

#include <gmplab/policy/registry.hpp>

namespace gmplab::policy {
namespace {

const RegisterPreset gmp("gmp", "Go's decisions: a queue for each P, stealing, spinning and sysmon",
                         {{"queue", "local"},
                          {"steal", "random"},
                          {"spin", "limited"},
                          {"handoff", "sysmon"},
                          {"preempt", "sysmon"},
                          {"placement", "none"}});

const RegisterPreset gm("gm", "Go 1.0: one lock, one queue, and each G handed to a woken thread",
                        {{"queue", "central"},
                         {"steal", "none"},
                         {"spin", "never"},
                         {"spin.wake", "never"},
                         {"handoff", "immediate"},
                         {"preempt", "none"},
                         {"poller.relay", "true"},
                         {"mutex.spins", "0"},
                         {"mutex.starvation", "86400s"},
                         {"placement", "none"}});

const RegisterPreset global("global", "gmp with the global queue as its only queue", "gmp",
                            {{"queue", "global"}});

const RegisterPreset numa("numa", "pinned, with a queue for each node and remote steals held back",
                          "gmp",
                          {{"queue", "node"}, {"steal", "nearest"}, {"placement", "compact"}});

const RegisterPreset textbook(
    "textbook", "GMP as it is usually taught: no next slot, no 61st tick, handoff at once", "gmp",
    {{"queue.next_slot", "false"},
     {"queue.fair", "false"},
     {"queue.keep_new", "true"},
     {"queue.keep_polled", "false"},
     {"handoff", "immediate"}});

const RegisterPreset partitioned("partitioned", "a FIFO queue for each P, and no stealing", "gmp",
                                 {{"queue", "partitioned"}, {"steal", "none"}, {"spin", "never"}});

// Wins on memory and time in fork-join. Loses CPU time by spinning when work is sparse.
//
// Unlike Cilk, it steals the child and not the continuation. Unlike oneTBB, a G that waits parks
// with its own stack, where a task runs others on its thread's. Unlike both, it keeps Go's time
// slice, handoff and chained wake-ups, and a woken G runs next.
const RegisterPreset forkjoin(
    "forkjoin", "like Cilk and oneTBB: depth first, one G a steal, and a spin before sleep", "gmp",
    {{"queue", "lifo"}, {"steal.amount", "one"}, {"spin", "timed"}});

// Wins where Gs wake each other in a chain, as no thief breaks it up. Loses when a G computes on
// after a wake-up, since the woken G waits for it while other Ps are idle.
//
// Tokio's tasks have no stacks, and spend their budget only on its own resources; here any
// checkpoint counts, and each call of `work` is one. Tokio also ends a run of LIFO polls at three,
// polls for I/O every 61 ticks, holds a task that yields until then, and limits searchers to half
// of all workers, not of the busy ones. `blocking` stands for its `block_in_place`. Tokio 1.51 let
// thieves take the slot, as steal.next_slot=true does, and 1.52.2 took that back.
const RegisterPreset tokio_like(
    "tokio-like",
    "like Tokio: a private next slot, a self-tuning interval, and a budget for a slice", "gmp",
    {{"queue", "self-tuning"},
     {"queue.keep_yielded", "true"},
     {"steal.passes", "1"},
     {"steal.next_slot", "false"},
     {"handoff", "immediate"},
     {"preempt", "budget"},
     {"preempt.work_step", "1s"},
     {"net.short_read", "wait"}});

// The files of these presets' policies say where each wins and loses, and how it differs from its
// namesake.

const RegisterPreset shinjuku_like(
    "shinjuku-like", "like Shinjuku: a dispatcher, one queue, and a time slice of microseconds",
    "gmp",
    {{"queue", "dispatcher"},
     {"steal", "none"},
     {"spin", "always"},
     {"preempt", "interrupt"},
     {"preempt.slice", "5us"},
     {"placement", "compact"}});

const RegisterPreset persephone_like(
    "persephone-like", "like Persephone: a dispatcher keeps cores free for short requests", "gmp",
    {{"queue", "reserving"}, {"steal", "none"}, {"spin", "always"}, {"placement", "compact"}});

const RegisterPreset caladan_like(
    "caladan-like", "like Caladan: cores granted by queueing delay, and else left to batch work",
    "gmp",
    {{"queue", "allocating"},
     {"steal.passes", "1"},
     {"spin", "timed"},
     {"spin.time", "2us"},
     {"placement", "compact"}});

const RegisterPreset eevdf("eevdf", "like Linux: groups of Gs share the CPU by their weights",
                           "gmp",
                           {{"queue", "eevdf"}, {"preempt", "deadline"}, {"preempt.slice", "1ms"}});

const RegisterPreset beam_like(
    "beam-like", "like Erlang's BEAM: queues evened out now and then, on as few Ps as will do",
    "gmp",
    {{"queue", "balancing"},
     {"queue.next_slot", "false"},
     {"queue.keep_yielded", "true"},
     {"steal.amount", "one"},
     {"spin", "timed"},
     {"preempt", "budget"},
     {"preempt.checkpoints", "4000"}});

const RegisterPreset cilk("cilk", "forkjoin with Cilk's own rule: the child first at every spawn",
                          "forkjoin", {{"queue", "child-first"}});

const RegisterPreset bwos("bwos", "forkjoin on a deque whose newest Gs are the owner's alone",
                          "forkjoin", {{"queue", "split"}});

const RegisterPreset hybrid_aware("hybrid-aware", "gmp, pinned, with work kept on the fast cores",
                                  "gmp", {{"spin", "fastest-first"}, {"placement", "compact"}});

// Wins in fork-join, where Gs are tiny or yield, and on how long a G waits behind others that
// compute. Loses a little CPU time to sysmon, which wakes twenty times as often.
//
// docs/findings/fast.md says how each setting was chosen.
const RegisterPreset fast("fast", "the best all-round scheduler here: depth first, yet fair", "gmp",
                          {{"queue", "fair-lifo"},
                           {"steal", "thrifty"},
                           {"steal.amount", "quarter"},
                           {"preempt.slice", "500us"},
                           {"handoff", "adaptive"},
                           {"net.short_read", "wait"},
                           {"timers.resolution", "0ns"}});

}  // namespace
}  // namespace gmplab::policy
