// Go's handoff. The M keeps its P through a blocking call, and sysmon takes it on seeing the same
// call twice, unless nothing needs the P yet.
//
// Wins on short calls, which cost two atomics. Loses on long ones: the P is useless until sysmon
// comes round, which can take 20 ms once it has backed off.

#include "capped.hpp"

namespace gmplab::policy {
namespace {

class Retake final : public CappedHandoff {
 public:
  explicit Retake(const Setup& setup)
      : CappedHandoff(setup),
        sightings_(setup.settings.count("sightings")),
        grace_(setup.settings.duration("grace")) {}

  bool needs_sysmon() const override { return true; }

  bool retakes(const View& view, const Call& call) override {
    if (call.sightings < sightings_ && !call.slice_expired) return false;
    const bool others_are_free = view.spinning_ms() + view.idle_ps() > 0;
    return view.queued(call.p) > 0 || !others_are_free || call.seen_for >= grace_;
  }

 private:
  int sightings_;
  Duration grace_;
};

const Register<Retake> registered(
    "sysmon", "the M keeps its P until sysmon finds it still in the call",
    {Parameter::integer("sightings", 2, 1, 1'000'000, "rounds",
                        "how often sysmon must see a call before it takes the P"),
     Parameter::duration("grace", "10ms", "0ns", "10s",
                         "how long a P with no Gs is left alone while others are free"),
     CappedHandoff::parameter()});

}  // namespace
}  // namespace gmplab::policy
