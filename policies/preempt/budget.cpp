// A slice lasts a number of checkpoints, as Erlang's lasts a number of reductions.
//
// Wins by reading no clock, so on one P it repeats exactly. Loses on fairness in
// time: a G whose checkpoints are far apart gets a longer slice.

#include <gmplab/policy/bases/forcing_preempt.hpp>

namespace gmplab::policy {
namespace {

class Budget final : public ForcingPreempt {
 public:
  explicit Budget(const Setup& setup)
      : ForcingPreempt(setup),
        longest_(setup.settings.duration("longest")),
        slice_{.checkpoints = setup.settings.integer("checkpoints"),
               .work_step = setup.settings.duration("work_step")} {}

  bool sets_slices() const override { return true; }
  Slice slice(const View& /*view*/, G& /*g*/) override { return slice_; }
  /// For a G whose checkpoints are very far apart, or that reaches none.
  bool expired(const View& /*view*/, int /*p*/, Duration seen_for) override {
    return seen_for >= longest_;
  }

 private:
  Duration longest_;
  Slice slice_;
};

const Register<Budget> registered(
    "budget", "a G stops when it has passed a number of checkpoints",
    {Parameter::integer("checkpoints", 128, 1, 1'000'000'000, "checkpoints",
                        "the length of a time slice"),
     Parameter::duration("work_step", "1us", "100ns", "1s",
                         "how much synthetic work lies between two checkpoints"),
     Parameter::duration("longest", "100ms", "1us", "60s",
                         "after how long sysmon ends a slice, whatever its checkpoints")});

}  // namespace
}  // namespace gmplab::policy
