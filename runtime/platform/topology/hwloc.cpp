#include "platform/topology/hwloc.hpp"

#include <cerrno>
#include <cstdlib>
#include <map>
#include <new>
#include <string>
#include <system_error>

namespace gmplab::platform {
namespace {

/// Hides, while it lives, the variables that make hwloc pass another machine off as this one.
/// hwloc has no flag for that. Unless one of them is set, the environment is only read.
class HiddenOverrides {
 public:
  HiddenOverrides() {
    for (const char* name : {"HWLOC_XMLFILE", "HWLOC_SYNTHETIC", "HWLOC_FSROOT", "HWLOC_CPUID_PATH",
                             "HWLOC_COMPONENTS", "HWLOC_THISSYSTEM"}) {
      if (const char* value = std::getenv(name)) {
        hidden_[name] = value;
        unsetenv(name);
      }
    }
  }
  HiddenOverrides(const HiddenOverrides&) = delete;
  HiddenOverrides& operator=(const HiddenOverrides&) = delete;
  ~HiddenOverrides() {
    for (const auto& [name, value] : hidden_) setenv(name.c_str(), value.c_str(), 1);
  }

 private:
  std::map<std::string, std::string> hidden_;
};

HwlocTopology discover_host() {
  const HiddenOverrides hidden;
  HwlocTopology host = new_hwloc_topology();
  hwloc_topology_set_flags(host.get(), HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  // This component moves the thread to every CPU in turn, even those outside its affinity mask.
  hwloc_topology_set_components(host.get(), HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  if (hwloc_topology_load(host.get()) != 0) {
    throw std::system_error(errno, std::generic_category(), "hwloc cannot discover this host");
  }
  return host;
}

}  // namespace

HwlocTopology new_hwloc_topology() {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) throw std::bad_alloc();
  return HwlocTopology(topology);
}

hwloc_topology_t host_hwloc_topology() {
  static const HwlocTopology host = discover_host();
  return host.get();
}

hwloc_obj_t node_of(hwloc_topology_t machine, hwloc_obj_t thread) {
  hwloc_obj_t own = nullptr;
  const HwlocBitmap with_memory(hwloc_bitmap_alloc());
  for (hwloc_obj_t node = hwloc_get_obj_by_type(machine, HWLOC_OBJ_NUMANODE, 0); node != nullptr;
       node = node->next_cousin) {
    hwloc_bitmap_or(with_memory.get(), with_memory.get(), node->cpuset);
    if (hwloc_bitmap_intersects(node->cpuset, thread->cpuset) == 0) continue;
    if (own == nullptr || hwloc_bitmap_weight(node->cpuset) < hwloc_bitmap_weight(own->cpuset)) {
      own = node;
    }
  }
  if (own != nullptr) return own;

  hwloc_obj_t part = thread;
  while (part->parent != nullptr &&
         hwloc_bitmap_intersects(part->parent->cpuset, with_memory.get()) == 0) {
    part = part->parent;
  }
  return part;
}

hwloc_const_nodeset_t own_memory_of(hwloc_topology_t machine, int cpu) {
  hwloc_obj_t node = node_of(machine, hwloc_get_pu_obj_by_os_index(machine, cpu));
  return node->type == HWLOC_OBJ_NUMANODE ? node->nodeset : nullptr;
}

}  // namespace gmplab::platform
