#include <sys/mman.h>

#include <cerrno>
#include <gmplab/platform/memory.hpp>
#include <gmplab/platform/thread.hpp>
#include <new>
#include <system_error>

#include "platform/linux/footprint.hpp"
#include "platform/native/machine.hpp"
#include "platform/topology/hwloc.hpp"

namespace gmplab::platform {
namespace {

HwlocBitmap cpus_of_node(int node) {
  HwlocBitmap cpus(hwloc_bitmap_alloc());
  for (const Cpu& cpu : running_topology().cpus()) {
    if (cpu.node == node) hwloc_bitmap_set(cpus.get(), cpu.id);
  }
  return cpus;
}

}  // namespace

std::byte* map_region(std::size_t bytes, int node) {
  hwloc_topology_t host = host_hwloc_topology();
  void* const mapped =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  auto* const start = static_cast<std::byte*>(mapped);
  // With one node there is nothing to choose, and containers often forbid the call.
  if (node < 0 || hwloc_get_nbobjs_by_type(host, HWLOC_OBJ_NUMANODE) == 1) return start;

  if (hwloc_set_area_membind(host, start, bytes, cpus_of_node(node).get(), HWLOC_MEMBIND_BIND,
                             HWLOC_MEMBIND_STRICT) != 0) {
    const int error = errno;
    unmap_region(start, bytes);
    throw std::system_error(error, std::generic_category(),
                            "cannot bind a region to NUMA node " + std::to_string(node));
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
