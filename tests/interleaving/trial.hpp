#pragma once

#include <gmplab/run.hpp>
#include <string>

#include "scenarios.hpp"

namespace gmplab::test {

/// All that one seed stands for: a scenario, a scheduler, a machine and its faults.
struct Trial {
  explicit Trial(std::uint64_t seed);

  void run() const;
  std::string describe() const;

  Scenario scenario;
  Config config;
};

}  // namespace gmplab::test
