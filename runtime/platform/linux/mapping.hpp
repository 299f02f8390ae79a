#pragma once

#include <cstddef>
#include <span>
#include <utility>

namespace gmplab::platform {

std::size_t page_size();

/// Zeroed address space of the host, which costs no memory until it is touched.
class Mapping {
 public:
  /// Throws std::bad_alloc.
  explicit Mapping(std::size_t bytes);
  Mapping(Mapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Mapping& operator=(Mapping&&) = delete;
  ~Mapping();

  std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

}  // namespace gmplab::platform
