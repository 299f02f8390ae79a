#pragma once

#include <cstddef>
#include <new>

namespace gmplab::detail {

/// A base for small objects that come and go with every G. An M keeps the memory of those that are
/// freed on it for the next. It is ordinary heap memory, so they may outlive the run.
struct Recycled {
  static void* operator new(std::size_t size);
  static void operator delete(void* memory, std::size_t size) noexcept;

  static void* operator new(std::size_t size, std::align_val_t alignment) {
    return ::operator new(size, alignment);
  }
  static void operator delete(void* memory, std::align_val_t alignment) noexcept {
    ::operator delete(memory, alignment);
  }
};

}  // namespace gmplab::detail
