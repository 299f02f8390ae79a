#pragma once

#include <sched.h>

#include <array>
#include <gmplab/topology.hpp>

namespace gmplab::platform {

/// No kernel can be built for more CPUs, so no CPU has a number this high.
inline constexpr int cpu_number_limit = 8192;

/// A set of the host's CPUs as the kernel takes it. One cpu_set_t ends at CPU 1023.
class AffinityMask {
 public:
  explicit AffinityMask(const CpuSet& cpus);
  static AffinityMask of_this_thread();

  CpuSet cpus() const;
  const cpu_set_t* data() const { return sets_.data(); }
  std::size_t bytes() const { return sizeof sets_; }

 private:
  std::array<cpu_set_t, cpu_number_limit / CPU_SETSIZE> sets_{};
};

}  // namespace gmplab::platform
