// Go's time slice. Sysmon asks a G to stop once it has watched the same slice for long enough.
//
// Wins by costing a dispatch nothing. Loses on precision: the watch begins only at sysmon's next
// round, so a G gets between one slice and about two.

#include <gmplab/policy/bases/forcing_preempt.hpp>

namespace gmplab::policy {
namespace {

class SysmonSlice final : public ForcingPreempt {
 public:
  explicit SysmonSlice(const Setup& setup)
      : ForcingPreempt(setup), slice_(setup.settings.duration("slice")) {}

  bool needs_sysmon() const override { return true; }
  Duration sysmon_sleep_limit() const override { return slice_; }
  bool expired(const View& /*view*/, int /*p*/, Duration seen_for) override {
    return seen_for >= slice_;
  }

 private:
  Duration slice_;
};

const Register<SysmonSlice> registered("sysmon",
                                       "sysmon asks a G to stop when its time slice is over",
                                       {Parameter::duration("slice", "10ms", "1us", "60s",
                                                            "the length of a time slice")});

}  // namespace
}  // namespace gmplab::policy
