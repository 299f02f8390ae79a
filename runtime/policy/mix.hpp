#pragma once

#include <gmplab/atomic.hpp>
#include <gmplab/errors.hpp>
#include <gmplab/policy/handoff.hpp>
#include <gmplab/policy/placement.hpp>
#include <gmplab/policy/preempt.hpp>
#include <gmplab/policy/queue.hpp>
#include <gmplab/policy/spin.hpp>
#include <gmplab/policy/steal.hpp>
#include <memory>
#include <vector>

namespace gmplab::core {

/// The settings of a preset with a user's changes: one policy of each kind, its parameters, the
/// core's and `others`. Throws BadInput.
Settings settle(const std::string& preset, const Overrides& changes, std::vector<Parameter> others,
                bool warm_threads = false);

/// The six policies of a run.
class Mix {
 public:
  /// A policy that has asked for ticks.
  struct Ticker {
    policy::Policy* policy;
    policy::Kind kind;
    Duration period;
  };

  /// Throws BadInput if a policy refuses.
  Mix(const Settings& settings, int procs, const Topology& topology, const CpuSet& cpus);

  /// Adds the policies' own counters.
  void report(std::map<std::string, std::uint64_t>& counters) const;

  policy::QueuePolicy* queue = nullptr;
  policy::StealPolicy* steal = nullptr;
  policy::SpinPolicy* spin = nullptr;
  policy::HandoffPolicy* handoff = nullptr;
  policy::PreemptPolicy* preempt = nullptr;
  /// Each P's CPUs; empty if they are unpinned.
  std::vector<CpuSet> placement;
  /// The policies that want to hear of runs, stops, exits and Ps out of work.
  std::vector<policy::Policy*> listeners;
  std::vector<Ticker> tickers;
  bool wants_dispatcher = false;
  bool measures_run_time = false;
  bool measures_waits = false;
  bool watches_running_gs = false;
  bool chooses_idle_p = false;
  bool needs_sysmon = false;
  bool times_calls = false;

 private:
  template <class T>
  T* build(const Settings& settings, policy::Setup& setup);

  std::vector<std::unique_ptr<policy::Policy>> all_;  // In the order of `policy::kinds`.
};

}  // namespace gmplab::core
