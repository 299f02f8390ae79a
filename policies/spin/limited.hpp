#pragma once

#include <gmplab/policy/bases/tunable_spin.hpp>

namespace gmplab::policy {

/// Go's rule for when an M may begin to spin.
class LimitedSpin : public TunableSpin {
 public:
  static std::vector<Parameter> parameters() {
    std::vector<Parameter> all = {
        Parameter::real("limit", 0.5, 0, 1, "share of busy Ps",
                        "an M begins to spin only below this many spinners")};
    for (Parameter& parameter : TunableSpin::parameters()) all.push_back(std::move(parameter));
    return all;
  }

  explicit LimitedSpin(const Setup& setup)
      : TunableSpin(setup), limit_(setup.settings.real("limit")) {}

  bool may_spin(const View& view) override {
    return view.spinning_ms() < limit_ * (view.procs() - view.idle_ps() - view.parked_ps());
  }

 private:
  double limit_;
};

}  // namespace gmplab::policy
