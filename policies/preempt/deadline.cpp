// Each slice gets its end as it begins, and the G looks at the clock at every checkpoint. After
// the compiler interrupts of Basu et al. (PLDI 2021), with checkpoints that the program places.
//
// Wins on precision, down to microseconds, so short Gs hardly wait behind long ones. Loses a clock
// read at each dispatch and each checkpoint.

#include <gmplab/policy/bases/forcing_preempt.hpp>

namespace gmplab::policy {
namespace {

class Deadline final : public ForcingPreempt {
 public:
  explicit Deadline(const Setup& setup)
      : ForcingPreempt(setup), slice_(setup.settings.duration("slice")) {}

  bool sets_slices() const override { return true; }
  Slice slice(const View& /*view*/, G& /*g*/) override { return {.time = slice_}; }
  /// For a G that reaches no checkpoint, and so never looks at the clock.
  bool expired(const View& /*view*/, int /*p*/, Duration seen_for) override {
    return seen_for >= slice_;
  }

 private:
  Duration slice_;
};

const Register<Deadline> registered(
    "deadline", "a G stops at its first checkpoint after a time that was set at dispatch",
    {Parameter::duration("slice", "10ms", "1us", "60s", "the length of a time slice")});

}  // namespace
}  // namespace gmplab::policy
