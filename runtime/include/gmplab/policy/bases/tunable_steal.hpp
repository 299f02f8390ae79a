#pragma once

#include <algorithm>
#include <gmplab/policy/steal.hpp>

namespace gmplab::policy {

/// The settings that any order of victims can have. The defaults are Go's.
///
/// `amount=one` is Cilk's rule (Blumofe and Leiserson, JACM 1999). It wins in depth-first
/// fork-join, where the oldest G stands for half of the victim's work, and loses on a long queue of
/// small Gs, each of which then costs a steal. `amount=half` (Hendler and Shavit, PODC 2002) is the
/// reverse. `amount=quarter` serves both: the older half of a depth-first queue is nearly all of
/// its work, so a thief that takes half is soon robbed by its victim.
class TunableSteal : public StealPolicy {
 public:
  static std::vector<Parameter> parameters() {
    return {
        Parameter::choice("amount", {"half", "one", "all", "quarter"},
                          "how many of a victim's Gs to take"),
        Parameter::integer("passes", 4, 1, 1000, "passes", "how often a search visits each victim"),
        Parameter::boolean("next_slot", true, "whether the last pass may take a next slot"),
        Parameter::duration("next_slot_wait", "3us", "0ns", "1s",
                            "the sleep that lets a busy victim run its next slot itself"),
    };
  }

  explicit TunableSteal(const Setup& setup)
      : one_(setup.settings.text("amount") == "one"),
        all_(setup.settings.text("amount") == "all"),
        quarter_(setup.settings.text("amount") == "quarter"),
        passes_(setup.settings.count("passes")),
        next_slot_(setup.settings.boolean("next_slot")),
        next_slot_wait_(setup.settings.duration("next_slot_wait")) {}

  int passes() const override { return passes_; }
  bool takes_next_slot() const override { return next_slot_; }
  Duration next_slot_wait(const View& /*view*/, int /*victim*/) override { return next_slot_wait_; }

  int amount(const View& /*view*/, int /*victim*/, int queued) override {
    if (one_) return 1;
    if (quarter_) return std::max((queued + 1) / 4, 1);
    return all_ ? queued : (queued + 1) / 2;
  }

  std::vector<Waiver> waivers() const override {
    if (next_slot_) return {};
    return {Waiver::beside_idle_p};
  }

 private:
  bool one_;
  bool all_;
  bool quarter_;
  int passes_;
  bool next_slot_;
  Duration next_slot_wait_;
};

}  // namespace gmplab::policy
