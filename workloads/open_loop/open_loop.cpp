#include "open_loop/open_loop.hpp"

#include "open_loop/synthetic_arrivals.hpp"

namespace gmplab::workload {

std::vector<Parameter> OpenLoop::parameters(std::vector<Parameter> own) {
  own.insert(own.end(),
             {Parameter::choice("arrive", {"global", "random", "two-choices", "poller"},
                                "A request is submitted to no P, a random one or the less busy of "
                                "two; or a G reads it from a socket"),
              Parameter::duration("drain", "1s", "0", "86400s",
                                  "How long the last requests get before they count as unfinished"),
              Parameter::duration("stall", "0", "0", "3600s", "The length of one injected stall"),
              Parameter::duration("stall_at", "0", "0", "86400s",
                                  "When it starts, from the end of the warm-up"),
              Parameter::choice("stall_in", {"server", "generator"}, "What stands still")});
  return own;
}

OpenLoop::OpenLoop(const Setup& setup, const traffic::Arrivals& arrivals)
    : procs_(setup.procs),
      arrivals_(arrivals.copy()),
      drain_(setup.settings.duration("drain")),
      through_poller_(setup.settings.text("arrive") == "poller"),
      tallies_(setup.procs),
      finished_(setup.procs),
      router_(setup.settings.text("arrive"), setup.procs,
              traffic::SyntheticArrivals::spare_random(setup.seed)) {
  const Duration start = arrivals.warmup() + setup.settings.duration("stall_at");
  Window& stall = setup.settings.text("stall_in") == "server" ? server_stall_ : generator_stall_;
  stall = {start, start + setup.settings.duration("stall")};
}

}  // namespace gmplab::workload
