#pragma once

#include <gmplab/gc.hpp>
#include <vector>

#include "gc/span.hpp"

namespace gmplab::gc {

/// One marker's grey objects: those that it has marked, and not yet traced.
class Scan {
 public:
  /// Makes the object grey if it is white. Of several markers, one succeeds.
  void shade(const void* pointer) {
    const Span& span = Span::of(pointer);
    const std::size_t cell = span.cell_of(pointer);
    platform::Atomic<Colour>& colour = span.colour(cell);
    Colour white = opposite(black);
    if (colour.load(std::memory_order_relaxed) != white) return;
    if (!colour.compare_exchange_strong(white, black, std::memory_order_relaxed)) return;
    marked_bytes += static_cast<std::int64_t>(span.type().size);
    if (span.type().trace != nullptr) grey.push_back(span.object(cell));
  }

  /// Makes the newest grey object black.
  void trace_one() {
    const void* object = grey.back();
    grey.pop_back();
    Span::of(object).type().trace(object, Tracer(*this));
  }

  Colour black = Colour::even;
  std::vector<const void*> grey;
  std::int64_t marked_bytes = 0;
};

}  // namespace gmplab::gc
