#pragma once

#include <gmplab/platform/machine.hpp>
#include <gmplab/run.hpp>
#include <memory>

namespace gmplab::core {

/// A configuration with every choice made.
struct Plan {
  /// Throws BadInput.
  explicit Plan(const Config& config);

  std::unique_ptr<platform::Machine> machine;
  Settings settings;
  int procs;
  int most_procs;
  CpuSet cpus;
  /// For `OutsideThread`s; may be empty.
  CpuSet outside_cpus;
  std::uint64_t seed;
};

}  // namespace gmplab::core
