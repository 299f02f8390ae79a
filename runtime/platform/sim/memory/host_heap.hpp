#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

// What `new` gives outside a simulated program: before and after a run, and to the simulator. The
// program may use these objects too, so each has whole cache lines to itself. Which data share a
// line then does not depend on what the process has allocated before.

// The C library's own functions. hooks/allocation.cpp takes the place of the plain names.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" void* __real_malloc(std::size_t bytes);
extern "C" void* __real_aligned_alloc(std::size_t alignment, std::size_t bytes);
extern "C" void __real_free(void* object);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace gmplab::sim::host_heap {

/// At least so many unused bytes follow each large object.
inline constexpr std::size_t gap = 8192;

/// The word before an object of `Heap` has this bit, and the word before one of these has not.
inline constexpr std::uintptr_t run_heap_bit = 1;

inline std::uintptr_t& word_before(void* object) {
  return static_cast<std::uintptr_t*>(object)[-1];
}

/// The bytes that an object takes, with its padding.
std::size_t padded(std::size_t bytes);
/// Null if there is no memory. With `listed`, a large object is in `large_objects` while it lives.
void* allocate(std::size_t bytes, std::size_t alignment, bool listed);
bool is_listed(void* object);
void release(void* object);

/// Each is a whole number of pages.
std::vector<std::span<const std::byte>> large_objects();

}  // namespace gmplab::sim::host_heap
