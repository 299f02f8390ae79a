#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

// What each machine does for gmplab/region.hpp.

namespace gmplab::platform {

enum class Access : std::uint8_t { read, write };

/// Zeroed, page-aligned memory, `bytes` > 0. It belongs to `node`, an index of the machine's
/// topology; if that is negative, each page belongs to the node that first touches it.
/// Throws OutOfMemory.
std::byte* map_region(std::size_t bytes, int node);
/// May be called after the run has ended.
void unmap_region(std::byte* start, std::size_t bytes) noexcept;

/// Reads, or rewrites unchanged, each cache line of a part of one region.
void touch(std::byte* start, std::size_t bytes, Access access);

/// The most address space that the host lets this process reserve, if `ulimit -v` or `-d` is set.
std::optional<std::uint64_t> address_space_limit();

}  // namespace gmplab::platform
