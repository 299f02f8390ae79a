#pragma once

#include <cstddef>
#include <cstdint>
#include <gmplab/detail/managed.hpp>
#include <gmplab/platform/atomic.hpp>
#include <span>

namespace gmplab::gc {

/// The state of a cell. The two marks take turns to mean black, so that a new cycle makes every
/// object white without touching one.
enum class Colour : std::uint8_t { free, even, odd };

constexpr Colour opposite(Colour mark) { return mark == Colour::even ? Colour::odd : Colour::even; }

/// An aligned block of the heap: this header, a colour for each cell, and cells for one type.
/// A span has one owner at a time, who allocates in it or sweeps it. Others only mark.
class alignas(platform::cache_line) Span {
 public:
  static constexpr std::size_t bytes = std::size_t{32} * 1024;

  /// To be placed at the start of the block.
  explicit Span(const detail::ManagedType& type);

  /// The span that a pointer to or into an object leads to.
  static Span& of(const void* pointer) {
    const auto* inside = static_cast<const std::byte*>(pointer);
    const std::size_t offset = reinterpret_cast<std::uintptr_t>(pointer) % bytes;
    return *reinterpret_cast<Span*>(const_cast<std::byte*>(inside - offset));
  }

  const detail::ManagedType& type() const { return type_; }
  int cells() const { return static_cast<int>(colours_.size()); }
  std::size_t cell_of(const void* pointer) const {
    return static_cast<std::uint32_t>(static_cast<const std::byte*>(pointer) - first_) / size_;
  }
  void* object(std::size_t cell) const { return first_ + cell * size_; }
  platform::Atomic<Colour>& colour(std::size_t cell) const { return colours_[cell]; }

  // For the owner.

  bool has_room();
  /// After `has_room`. The cell counts as free until it is given a colour.
  void* take() { return object(cursor_++); }

  struct Swept {
    int freed = 0;
    int kept = 0;
  };
  /// Destroys the objects of this colour.
  Swept sweep(Colour dead);

 private:
  const detail::ManagedType& type_;
  std::uint32_t size_;
  std::span<platform::Atomic<Colour>> colours_;
  std::byte* first_;
  /// On a line of its own, since markers read the rest.
  alignas(platform::cache_line) std::size_t cursor_ = 0;
};

}  // namespace gmplab::gc
