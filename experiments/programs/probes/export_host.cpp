#include <hwloc.h>

#include <stdexcept>
#include <utility>

#include "platform/topology/hwloc.hpp"
#include "platform/topology/load.hpp"
#include "probes.hpp"

namespace gmplab::calibration {

Readings export_host(const std::string& path) {
  const platform::HwlocBitmap allowed(hwloc_bitmap_alloc());
  for (const int cpu : platform::load_host().cpu_set()) hwloc_bitmap_set(allowed.get(), cpu);

  hwloc_topology_t copy = nullptr;
  const bool copied = hwloc_topology_dup(&copy, platform::host_hwloc_topology()) == 0;
  const platform::HwlocTopology host(copy);
  if (!copied || hwloc_topology_restrict(copy, allowed.get(), 0) != 0 ||
      hwloc_topology_export_xml(copy, path.c_str(), 0) != 0) {
    throw std::runtime_error("hwloc cannot write this host's topology to " + path);
  }

  Readings sizes;
  for (const auto& [key, type] : {std::pair("memory.private_cache", HWLOC_OBJ_L2CACHE),
                                  std::pair("memory.shared_cache", HWLOC_OBJ_L3CACHE)}) {
    if (const hwloc_obj* cache = hwloc_get_obj_by_type(copy, type, 0)) {
      sizes[key] = static_cast<double>(cache->attr->cache.size);
    }
  }
  return sizes;
}

}  // namespace gmplab::calibration
