#pragma once

#include <array>
#include <new>
#include <stdexcept>

namespace gmplab {

/// A name, setting or file that cannot be used. The message names the cause and what is allowed.
class BadInput : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// Every G is parked and nothing can wake one. The message lists the Gs and what they wait for.
class Deadlock : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The kernel refused memory or address space. The message names the limit that is in force, and
/// what to do about it.
class OutOfMemory : public std::bad_alloc {
 public:
  /// `wanted` completes "no memory for". It allocates nothing.
  explicit OutOfMemory(const char* wanted) noexcept;
  const char* what() const noexcept override { return text_.data(); }

 private:
  std::array<char, 512> text_{};
};

}  // namespace gmplab
