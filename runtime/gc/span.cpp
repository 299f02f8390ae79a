#include "gc/span.hpp"

#include <gmplab/gc.hpp>
#include <memory>

namespace gmplab::gc {
namespace {

using platform::cache_line;

static_assert(sizeof(platform::Atomic<Colour>) == 1);
static_assert(sizeof(Span) + cache_line + max_object_size < Span::bytes);

}  // namespace

Span::Span(const detail::ManagedType& type)
    : type_(type),
      size_(type.size),
      colours_(reinterpret_cast<platform::Atomic<Colour>*>(this + 1),
               (bytes - sizeof(Span) - cache_line) / (size_ + 1)),
      first_(reinterpret_cast<std::byte*>(this + 1) +
             (colours_.size() + cache_line - 1) / cache_line * cache_line) {
  std::uninitialized_value_construct(colours_.begin(), colours_.end());
}

// Both may peek: only the owner changes whether a cell is free, and nobody marks during a sweep.

bool Span::has_room() {
  while (cursor_ < colours_.size() && colours_[cursor_].peek() != Colour::free) ++cursor_;
  return cursor_ < colours_.size();
}

Span::Swept Span::sweep(Colour dead) {
  Swept swept;
  for (std::size_t cell = 0; cell < colours_.size(); ++cell) {
    const Colour found = colours_[cell].peek();
    if (found == dead) {
      if (type_.destroy != nullptr) type_.destroy(object(cell));
      colours_[cell].store(Colour::free, std::memory_order_relaxed);
      ++swept.freed;
    } else if (found != Colour::free) {
      ++swept.kept;
    }
  }
  cursor_ = 0;
  return swept;
}

}  // namespace gmplab::gc
