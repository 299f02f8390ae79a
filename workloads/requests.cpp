#include "requests.hpp"

namespace gmplab::workload {

std::vector<Parameter> Requests::parameters() {
  std::vector<Parameter> all = Plan::parameters();
  all.insert(
      all.end(),
      {Parameter::choice("arrive", {"global", "random", "two-choices"},
                         "Which P a request is for: none, a random one, or the less busy of two"),
       Parameter::duration("drain", "1s", "0", "86400s",
                           "How long the last requests get before they count as unfinished"),
       Parameter::duration("stall", "0", "0", "3600s", "The length of one injected stall"),
       Parameter::duration("stall_at", "0", "0", "86400s",
                           "When it starts, from the end of the warm-up"),
       Parameter::choice("stall_in", {"server", "generator"}, "What stands still")});
  return all;
}

namespace {

const Register<Requests> registered("requests", "An open-loop server: tail latency against load",
                                    Requests::parameters());

}  // namespace
}  // namespace gmplab::workload
