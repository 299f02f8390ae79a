#pragma once

#include <functional>
#include <gmplab/policy/registry.hpp>
#include <gmplab/run.hpp>
#include <string>

#include "checker/outcome.hpp"
#include "checker/scenarios/interleaving.hpp"
#include "checker/scenarios/progress.hpp"

namespace gmplab::check {

/// One run of one scenario. Each is made from what the user has asked for: a `Config` in which an
/// empty policy or machine, 0 Ps and any setting that is left out are for the seed to choose.
struct Trial {
  /// With threads held up at random, faults, and sizes that make rare paths common.
  Trial(Config asked, const Interleaving& scenario);
  /// With the scheduler exactly as it was asked for.
  Trial(Config asked, const Progress& scenario);

  /// In a process of its own.
  Remains run() const;

  std::string name;
  Config config;
  std::function<void()> root;
};

/// The registered policies that a configuration names. It runs none of their code.
std::vector<const policy::Entry*> policies_of(const Config& config);

}  // namespace gmplab::check
