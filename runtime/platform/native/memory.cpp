#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <gmplab/errors.hpp>
#include <gmplab/platform/memory.hpp>
#include <gmplab/platform/thread.hpp>
#include <system_error>

#include "platform/linux/footprint.hpp"
#include "platform/native/machine.hpp"
#include "platform/topology/hwloc.hpp"

namespace gmplab::platform {
namespace {

/// Returns an error number.
int bind_to_node(std::byte* start, std::size_t bytes, int node) {
  hwloc_topology_t host = host_hwloc_topology();
  // With one node there is nothing to choose, and containers often forbid the call.
  if (hwloc_get_nbobjs_by_type(host, HWLOC_OBJ_NUMANODE) == 1) return 0;

  // Given CPUs, hwloc would bind to every memory that is local to them, such as DRAM and HBM.
  const Cpu& cpu = *std::ranges::find(running_topology().cpus(), node, &Cpu::node);
  const hwloc_const_nodeset_t memory = own_memory_of(host, cpu.id);
  if (memory == nullptr) return ENODEV;
  constexpr int flags = HWLOC_MEMBIND_STRICT | HWLOC_MEMBIND_BYNODESET;
  return hwloc_set_area_membind(host, start, bytes, memory, HWLOC_MEMBIND_BIND, flags) == 0 ? 0
                                                                                            : errno;
}

}  // namespace

std::byte* map_region(std::size_t bytes, int node) {
  void* const mapped =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw OutOfMemory("a Region");
  auto* const start = static_cast<std::byte*>(mapped);
  if (const int error = node < 0 ? 0 : bind_to_node(start, bytes, node); error != 0) {
    unmap_region(start, bytes);
    throw std::system_error(error, std::generic_category(),
                            "cannot bind a region to NUMA node " + std::to_string(node) +
                                (error == ENODEV ? ", which has no memory" : ""));
  }
  return start;
}

void unmap_region(std::byte* start, std::size_t bytes) noexcept { munmap(start, bytes); }

void touch(std::byte* start, std::size_t bytes, Access access) {
  constexpr std::size_t smallest_page = 4096;
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  auto* const memory = reinterpret_cast<volatile unsigned char*>(start);
  for (std::size_t at = 0; at < bytes; at += cache_line - (at == 0 ? address % cache_line : 0)) {
    if (access == Access::write && (at == 0 || (address + at) % smallest_page == 0)) {
      // In one access. A read would map the kernel's page of zeros, and the write would then fault
      // again and interrupt every CPU of the process to take that page away.
      __atomic_fetch_or(&memory[at], 0, __ATOMIC_RELAXED);
    } else {
      const unsigned char value = memory[at];
      if (access == Access::write) memory[at] = value;
    }
  }
}

std::uint64_t resident_memory() { return footprint(); }

std::uint64_t peak_resident_memory() { return peak_footprint(); }

}  // namespace gmplab::platform
