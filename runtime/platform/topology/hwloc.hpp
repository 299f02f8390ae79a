#pragma once

#include <hwloc.h>

#include <memory>

namespace gmplab::platform {

struct HwlocDeleter {
  void operator()(hwloc_topology_t topology) const { hwloc_topology_destroy(topology); }
  void operator()(hwloc_bitmap_t bitmap) const { hwloc_bitmap_free(bitmap); }
};
using HwlocTopology = std::unique_ptr<hwloc_topology, HwlocDeleter>;
using HwlocBitmap = std::unique_ptr<hwloc_bitmap_s, HwlocDeleter>;

/// An empty topology, ready to be told its source.
HwlocTopology new_hwloc_topology();

/// All of this host, whatever the process may use of it. It is discovered once.
hwloc_topology_t host_hwloc_topology();

}  // namespace gmplab::platform
