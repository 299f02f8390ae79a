#pragma once

#include <cstdint>
#include <string>

namespace gmplab::platform {

/// The bytes in one cache of each level; 0 where hwloc knows of none.
struct CacheSizes {
  std::uint64_t level_2;
  std::uint64_t level_3;
};

/// Writes the part of this host that the process may use as an hwloc XML file, from which a
/// simulated machine can take its shape. Throws std::runtime_error.
CacheSizes export_host(const std::string& path);

}  // namespace gmplab::platform
