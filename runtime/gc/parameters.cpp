#include "scheduler/tuning.hpp"

namespace gmplab::core {

std::vector<Parameter> gc_parameters() {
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
      Parameter::duration("gc.cost.allocate", "20ns", "1ns", "1ms",
                          "simulated: the computation in making an object"),
      Parameter::duration("gc.cost.mark", "20ns", "1ns", "1ms",
                          "simulated: the computation in tracing an object"),
      Parameter::duration("gc.cost.sweep", "2ns", "1ns", "1ms",
                          "simulated: the computation in sweeping an object's place"),
  };
}

}  // namespace gmplab::core
