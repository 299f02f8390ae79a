#pragma once

#include <cstdint>

// The host memory that this process uses, in bytes, page tables included.

namespace gmplab::platform {

std::uint64_t footprint();
std::uint64_t peak_footprint();

/// The kernel keeps the peak of resident pages, but not of page tables. Call this before unmapping
/// a lot of address space, so that `peak_footprint` still counts its tables.
void remember_page_tables();

}  // namespace gmplab::platform
