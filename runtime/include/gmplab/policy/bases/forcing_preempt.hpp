#pragma once

#include <gmplab/policy/preempt.hpp>

namespace gmplab::policy {

/// The forced stop of a G that reaches no checkpoint, which Go has had since 1.14.
///
/// Go interrupts such a G at once. Here that costs a switch of threads, so the G first gets
/// `force_after` to come to a checkpoint by itself.
class ForcingPreempt : public PreemptPolicy {
 public:
  static std::vector<Parameter> parameters() {
    return {Parameter::boolean("force", true, "whether a G that reaches no checkpoint loses its P"),
            Parameter::duration("force_after", "1ms", "1us", "60s",
                                "how long a G may go on once it has been asked to stop")};
  }

  explicit ForcingPreempt(const Setup& setup)
      : force_after_(setup.settings.boolean("force") ? setup.settings.duration("force_after")
                                                     : forever) {}

  Duration force_after() const override { return force_after_; }

 private:
  Duration force_after_;
};

}  // namespace gmplab::policy
