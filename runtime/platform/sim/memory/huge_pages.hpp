#pragma once

#include <cstddef>
#include <memory_resource>
#include <new>

#include "platform/linux/mapping.hpp"

namespace gmplab::sim {

/// Host memory for tables that are read at random. Large pieces ask for huge pages, since a miss in
/// the TLB costs as much as the read itself, and under a hypervisor several times as much.
class HugePages final : public std::pmr::memory_resource {
  static constexpr std::size_t huge_page = std::size_t{2} << 20U;

  static std::align_val_t alignment_for(std::size_t bytes, std::size_t least) {
    return std::align_val_t{bytes < huge_page ? least : huge_page};
  }

  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    void* const memory = operator new(bytes, alignment_for(bytes, alignment));
    if (bytes >= huge_page) platform::advise_huge_pages(memory, bytes, /*wanted=*/true);
    return memory;
  }
  void do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) override {
    operator delete(memory, alignment_for(bytes, alignment));
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

}  // namespace gmplab::sim
