#pragma once

#include <gmplab/policy/spin.hpp>

namespace gmplab::policy {

/// The ways of waking that go with any way of spinning. The default is Go's.
///
/// `wake=chained` has each woken M wake the next, so a burst reaches its last P late. `wake=eager`
/// wakes an M for every G, which is faster there and wastes wake-ups where Gs take turns.
/// `wake=deferred` wins when the waker's own P soon comes to the work, and is late when it does
/// not.
class TunableSpin : public SpinPolicy {
 public:
  static std::vector<Parameter> parameters() {
    return {
        Parameter::choice(
            "wake", {"chained", "eager", "deferred", "never"},
            "whether new work wakes an M: if none is spinning, always, after wake_delay, or never"),
        Parameter::duration("wake_delay", "50us", "1us", "1s",
                            "how long a deferred wake-up may be put off")};
  }

  explicit TunableSpin(const Setup& setup) {
    const std::string& way = setup.settings.text("wake");
    if (way == "eager") wake_ = Wake::always();
    if (way == "deferred") wake_ = Wake::within(setup.settings.duration("wake_delay"));
    if (way == "never") wake_ = Wake::never();
  }

  Wake wake(const View& /*view*/, Reason reason) override {
    if (reason == Reason::stepped_back) return Wake::never();  // Readying its successor woke one.
    // The Gs of one poll are all there at once, so a chain would only delay them.
    const bool chained = wake_.kind == Wake::Kind::unless_spinning;
    return chained && reason == Reason::polled ? Wake::always() : wake_;
  }

  bool wakes_successor(const View& /*view*/) override { return wake_.kind != Wake::Kind::never; }

  std::vector<Waiver> waivers() const override {
    if (wake_.kind != Wake::Kind::never) return {};
    return {Waiver::beside_idle_p};
  }

 private:
  Wake wake_ = Wake::unless_spinning();
};

}  // namespace gmplab::policy
