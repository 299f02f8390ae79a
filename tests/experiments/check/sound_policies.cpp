// A plugin with nothing wrong: a steal policy and its preset, and a spin policy with demands.

#include <gmplab/policy.hpp>

namespace {
using namespace gmplab::policy;

struct Orderly final : StealPolicy {
  int victim(const View& view, int /*pass*/, int step) override {
    return step < view.procs() ? step : gmplab::none;
  }
};

struct Picky final : SpinPolicy {
  explicit Picky(const Setup& setup) {
    if (setup.mix.text("steal") == "none") throw gmplab::BadInput("spin=picky needs thieves");
    if (setup.procs == 3) throw gmplab::BadInput("spin=picky dislikes 3 Ps");
  }
};

// `check` likes to set steal.passes to 1, which this one does not allow.
const Register<Orderly> in_order("in-order", "",
                                 {gmplab::Parameter::integer("passes", 9, 9, 10, "passes", "")});
const Register<Picky> picky("picky", "", {gmplab::Parameter::boolean("loud", false, "")});
const RegisterPreset orderly("orderly", "",
                             {{"queue", "local"},
                              {"steal", "in-order"},
                              {"spin", "limited"},
                              {"handoff", "sysmon"},
                              {"preempt", "sysmon"},
                              {"placement", "none"}});

}  // namespace
