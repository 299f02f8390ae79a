#pragma once

#include <gmplab/platform/machine.hpp>
#include <gmplab/run.hpp>
#include <memory>

namespace gmplab::core {

/// A `Config` with its machine opened, its settings checked and every default filled in.
struct ResolvedConfig {
  /// Throws BadInput.
  explicit ResolvedConfig(const Config& config);

  std::unique_ptr<platform::Machine> machine;
  Settings settings;
  int procs;
  int most_procs;
  CpuSet cpus;
  /// The CPUs that are set aside for `OutsideThread`s; may be empty.
  CpuSet outside_cpus;
  std::uint64_t seed;
};

}  // namespace gmplab::core
