#include "platform/linux/affinity.hpp"

#include <cerrno>
#include <system_error>

namespace gmplab::platform {

AffinityMask::AffinityMask(const CpuSet& cpus) {
  for (const int cpu : cpus) CPU_SET_S(cpu, bytes(), sets_.data());
}

AffinityMask AffinityMask::of_this_thread() {
  AffinityMask mask(CpuSet{});
  if (sched_getaffinity(0, mask.bytes(), mask.sets_.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "sched_getaffinity");
  }
  return mask;
}

CpuSet AffinityMask::cpus() const {
  const auto count = static_cast<std::size_t>(CPU_COUNT_S(bytes(), data()));
  CpuSet cpus;
  for (int cpu = 0; cpus.size() < count; ++cpu) {
    if (CPU_ISSET_S(cpu, bytes(), data())) cpus.push_back(cpu);
  }
  return cpus;
}

}  // namespace gmplab::platform
