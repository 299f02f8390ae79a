#pragma once

#include <cstddef>
#include <gmplab/errors.hpp>
#include <gmplab/go.hpp>
#include <gmplab/platform/memory.hpp>
#include <memory>
#include <span>
#include <type_traits>

namespace gmplab {

using Access = platform::Access;

/// Zeroed, page-aligned memory with a home NUMA node. It can be moved, but not copied.
class Region {
 public:
  Region() = default;
  /// Only during a run. With no `node`, each page's home is the node that first touches it.
  /// Throws std::out_of_range unless `node` is `none` or below `nodes()`, std::system_error if the
  /// memory cannot be bound to it, and OutOfMemory.
  explicit Region(std::size_t bytes, int node = none);

  std::byte* data() const { return memory_.get(); }
  std::size_t size() const { return memory_ ? memory_.get_deleter().bytes : 0; }

  /// The memory as an array.
  template <class T>
  std::span<T> as() const {
    static_assert(std::is_trivially_copyable_v<T>);
    return {reinterpret_cast<T*>(data()), size() / sizeof(T)};
  }

 private:
  struct Unmap {
    void operator()(std::byte* start) const noexcept { platform::unmap_region(start, bytes); }
    std::size_t bytes;
  };
  std::unique_ptr<std::byte, Unmap> memory_;
};

/// Reads, or rewrites unchanged, every cache line that these bytes lie on. For data races it counts
/// as an access to these bytes alone. Throws std::out_of_range if they are not all in the region.
void touch(const Region& region, std::size_t offset, std::size_t bytes, Access access);

inline void touch(const Region& region, Access access = Access::write) {
  touch(region, 0, region.size(), access);
}

}  // namespace gmplab
