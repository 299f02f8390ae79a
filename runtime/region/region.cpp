#include <fmt/format.h>

#include <gmplab/region.hpp>
#include <stdexcept>

namespace gmplab {

Region::Region(std::size_t bytes, int node) {
  if (node != none && (node < 0 || node >= nodes())) {
    throw std::out_of_range(fmt::format(
        "a region cannot live on node {}: this machine has nodes 0 to {}", node, nodes() - 1));
  }
  if (bytes > 0) memory_ = {platform::map_region(bytes, node), Unmap{bytes}};
}

void touch(const Region& region, std::size_t offset, std::size_t bytes, Access access) {
  if (offset > region.size() || bytes > region.size() - offset) {
    throw std::out_of_range(fmt::format("cannot touch {} bytes at offset {} of a region of {}",
                                        bytes, offset, region.size()));
  }
  if (bytes > 0) platform::touch(region.data() + offset, bytes, access);
}

}  // namespace gmplab
