#pragma once

#include <functional>
#include <gmplab/policy/registry.hpp>
#include <gmplab/run.hpp>
#include <string>

#include "checker/evidence/trial_process.hpp"
#include "checker/scenarios/interleaving.hpp"
#include "checker/scenarios/progress.hpp"

namespace gmplab::check {

/// One run of one scenario. Each is made from what the user has asked for: a `Config` in which an
/// empty policy or machine, 0 Ps and any setting that is left out are for the seed to choose.
struct Trial {
  /// A search for races: it adds random delays, faults, and sizes that make rare paths common.
  Trial(Config asked, const Interleaving& scenario);
  /// A test of progress: the scheduler is exactly as the user asked for it.
  Trial(Config asked, const Progress& scenario);

  /// Runs it in a process of its own.
  TrialResult run() const;

  std::string name;
  Config config;
  std::function<void()> root;
  /// Only a trial that chooses its own scheduler may have one. See meddler.hpp.
  bool has_meddler = false;
};

/// The registered policies that a configuration names. It runs none of their code.
std::vector<const policy::Entry*> policies_of(const Config& config);

}  // namespace gmplab::check
