// The settings that every run has, whatever its policies.

#include <gmplab/platform/socket.hpp>
#include <gmplab/policy/registry.hpp>

#include "stacks/stack_pool.hpp"
#include "stats/observer.hpp"

namespace gmplab::policy {
namespace {

std::vector<Parameter> scheduler_parameters() {
  return {
      Parameter::text("cpus", "all", "the CPUs that the run is confined to, such as 0-3,8"),
      Parameter::choice("stats", {"sampled", "off", "full"},
                        "which events are timed; counts are always kept"),
      Parameter::integer("stats.period", 64, 1, 1 << 20, "events",
                         "when sampled, one event in this many is timed"),
      Parameter::boolean(
          "verify", false,
          "check the scheduler's invariants whenever a simulated machine is at rest"),
      Parameter::integer("free_list.batch", 32, 1, 1024, "Gs",
                         "how many free Gs a P trades with the shared list at a time"),
      Parameter::integer("lock.spins", 4, 0, 1'000'000, "tries",
                         "how often an M retries one of the runtime's locks before it sleeps"),
      Parameter::integer(
          "lock.pauses", 30, 1, 1'000'000, "instructions",
          "the spin-wait hints between two tries of a lock or mutex, or two searches"),
      Parameter::integer("solo.after", 1024, 0, 1'000'000'000, "updates",
                         "a thread that finds all others asleep after this many atomic updates "
                         "makes plain ones, until another wakes; 0 for never"),
      Parameter::integer("mutex.spins", 4, 0, 1'000'000, "tries",
                         "how often a G retries a Mutex before it parks"),
      Parameter::duration("mutex.starvation", "1ms", "0ns", "86400s",
                          "a G that has waited this long for a Mutex is handed it next"),
      Parameter::duration(
          "timers.resolution", "1ms", "0ns", "1s",
          "the unit in which an idle M waits for a timer; 0ns waits with no timer slack"),
      Parameter::duration("sysmon.sleep", "20us", "1us", "1s",
                          "sysmon's sleep between rounds while it is alert"),
      Parameter::integer("sysmon.patience", 50, 0, 1'000'000'000, "rounds",
                         "after this many rounds without a retake, each sleep is twice the last"),
      Parameter::duration("sysmon.max_sleep", "10ms", "1us", "1s",
                          "sysmon's longest sleep while a P is busy"),
      Parameter::duration("sysmon.poll", "10ms", "1us", "60s",
                          "sysmon polls the network when nobody has waited on it for this long"),
      Parameter::duration("ticks.shortest", "0ns", "0ns", "1s",
                          "no policy's tick comes more often than this"),
      Parameter::boolean(
          "poller.relay", false,
          "whether an M that leaves the poller to run a G wakes another to replace it"),
      Parameter::duration("world.retry", "100us", "1us", "1s",
                          "how often a G that stops the world looks for Ps in blocking calls"),
      Parameter::duration(
          "schedtrace", "0ns", "0ns", "86400s",
          "how often to print the scheduler's state to standard error; 0ns for never"),
      Parameter::duration("stall.after", "10s", "10ms", "86400s",
                          "how long a P may stay away from the runtime while Gs wait for it"),
      Parameter::duration("stall.deadlock", "1s", "1ms", "86400s",
                          "how long a run whose Gs are all parked waits for a foreign thread"),
  };
}

Parameter thread_start_parameter(bool warm) {
  Parameter start = Parameter::choice(
      "threads.start", {"warm", "cold"},
      "whether each P has a sleeping M before the clock starts, or Ms are made on demand; a "
      "program that links the library starts cold");
  start.fallback = start.parse(warm ? "warm" : "cold");
  return start;
}

std::vector<Parameter> network_parameters() {
  return {Parameter::integer("net.batch", 128, 1, platform::Poller::most_events, "events",
                             "the most that one poll of the network takes"),
          Parameter::choice("net.short_read", {"retry", "wait"},
                            "after a read that did not fill its buffer, whether the next one "
                            "tries at once or first waits for the poller")};
}

std::vector<Parameter> collector_parameters() {
  return {
      Parameter::real("gc.growth", 1, 0.01, 1000, "share",
                      "how far the heap may grow beyond the live bytes; 1 is GOGC=100"),
      Parameter::size("gc.min_heap", "4MiB", "1KiB", "1024GiB",
                      "the size that the heap may always grow to"),
      Parameter::real("gc.trigger", 0.7, 0, 1, "share",
                      "how much of that growth comes before a cycle starts"),
      Parameter::real("gc.worker_share", 0.25, 0.01, 1, "share",
                      "the Ps' time that goes to dedicated and fractional mark workers"),
      Parameter::boolean("gc.idle_marking", true, "whether a P with nothing else to do marks"),
      Parameter::duration("gc.forced_period", "120s", "0ns", "86400s",
                          "how long after a cycle sysmon forces the next; 0ns for never"),
      Parameter::integer("gc.batch", 512, 1, 1'000'000, "objects",
                         "the most that a marker traces before it shares its work and looks up"),
      Parameter::duration("gc.cost.allocate", "0s", "0s", "1ms",
                          "simulated: time that is added to making an object"),
      Parameter::duration("gc.cost.mark", "0s", "0s", "1ms",
                          "simulated: time that is added to tracing an object"),
      Parameter::duration("gc.cost.sweep", "0s", "0s", "1ms",
                          "simulated: time that is added to sweeping an object's place"),
  };
}

}  // namespace

std::vector<Parameter> core_parameters(bool warm_threads) {
  std::vector<Parameter> all = scheduler_parameters();
  all.push_back(thread_start_parameter(warm_threads));
  for (const auto& more : {core::Observer::parameters(), core::StackPool::parameters(),
                           network_parameters(), collector_parameters()}) {
    all.insert(all.end(), more.begin(), more.end());
  }
  return all;
}

}  // namespace gmplab::policy
