#pragma once

#include <cstddef>
#include <span>
#include <utility>

namespace gmplab::platform {

std::size_t page_size();

/// Asks the host for huge pages in these whole pages, or for none. A kernel without them refuses,
/// which only costs time.
void advise_huge_pages(void* start, std::size_t bytes, bool wanted);

/// Zeroed address space of the host, which costs no memory until it is touched.
class Mapping {
 public:
  /// Throws OutOfMemory.
  explicit Mapping(std::size_t bytes);
  Mapping(Mapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Mapping& operator=(Mapping&&) = delete;
  ~Mapping();

  std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

}  // namespace gmplab::platform
