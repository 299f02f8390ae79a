#pragma once

#include <gmplab/policy/registry.hpp>
#include <span>

namespace gmplab::policy {

/// Whether new work wakes an M for an idle P.
struct Wake {
  enum class Kind : std::uint8_t { never, unless_spinning, always, within };

  static constexpr Wake never() { return {Kind::never}; }
  /// Now, unless an M that can reach the work is spinning already.
  static constexpr Wake unless_spinning() { return {Kind::unless_spinning}; }
  static constexpr Wake always() { return {Kind::always}; }
  /// No later than this, if any work is still queued then. Sysmon sees to it.
  static constexpr Wake within(Duration delay) { return {Kind::within, delay}; }

  Kind kind;
  Duration delay{0};
};

/// Decides how much CPU goes into looking for work, and how soon others are called to help.
class SpinPolicy : public Policy {
 public:
  static constexpr Kind kind = Kind::spin;

  /// Whether an M that ran out of work may begin to steal. An M that was woken to search, or that
  /// sees work with nobody searching for it as it parks, does not ask.
  virtual bool may_spin(const View& /*view*/) { return true; }
  /// After each empty search: whether to search again. `spun` counts from the end of the first.
  virtual bool keep_spinning(const View& /*view*/, Duration /*spun*/) { return false; }
  /// Asked when a P is idle, and another that is awake reaches the work. The caller may have no P.
  /// Work that only idle Ps reach wakes one of them, whatever the policy.
  virtual Wake wake(const View& /*view*/, Reason /*reason*/) { return Wake::unless_spinning(); }
  /// Asked when a P is idle: whether a spinner that has found a G wakes another to search on.
  virtual bool wakes_successor(const View& /*view*/) { return true; }

  /// Asked before the run: whether to call `choose_idle_p`.
  virtual bool chooses_idle_p() const { return false; }
  /// Which of these idle Ps to wake. The one that went idle last comes last, and is Go's choice.
  /// The scheduler's lock is held meanwhile.
  virtual int choose_idle_p(const View& /*view*/, std::span<const int> ps) { return ps.back(); }
};

}  // namespace gmplab::policy
