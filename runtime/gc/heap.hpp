#pragma once

#include <gmplab/detail/lock.hpp>
#include <gmplab/region.hpp>
#include <vector>

#include "gc/span.hpp"
#include "gc/tuning.hpp"

namespace gmplab::gc {

/// The spans, and their sweep. Objects are made only in spans that have been swept. Empty spans are
/// used again for any type, and go back to the machine when the run ends.
class alignas(platform::cache_line) Heap {
 public:
  /// The spans that one P allocates in, by the index of their type.
  using Cache = std::vector<Span*>;

  explicit Heap(const Tuning& tuning) : tuning_(tuning) {}
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  /// Destroys the objects that are left.
  ~Heap();

  /// Throws std::bad_alloc.
  Span& span_with_room(Cache& cache, const detail::ManagedType& type);

  /// With the world stopped and every cache emptied: all spans now wait for `open_sweep`.
  void set_aside();
  /// Objects of this colour may be freed from now on.
  void open_sweep(Colour dead);
  /// False if no span was waiting.
  bool sweep_one();
  /// The spans that Gs are sweeping at this moment.
  int being_swept();

  /// After the run.
  std::uint64_t objects_freed() const { return objects_freed_; }
  std::uint64_t span_bytes() const { return carved_ * Span::bytes; }

 private:
  Span& refill(const detail::ManagedType& type);
  Span& start_span(const detail::ManagedType& type);
  std::byte* carve();

  const Tuning& tuning_;

  /// Guards all below. It is never held while an object is destroyed.
  detail::Lock lock_;
  /// Each span is in one of these three, unless it is being swept.
  std::vector<Span*> swept_;
  std::vector<Span*> unswept_;
  std::vector<Span*> empty_;
  /// Swept spans that are in no cache, by the index of their type.
  std::vector<std::vector<Span*>> with_room_;
  /// `free` until the sweep opens.
  Colour dead_ = Colour::free;
  int being_swept_ = 0;
  std::vector<Region> arenas_;
  std::size_t carved_ = 0;
  std::uint64_t objects_freed_ = 0;
};

}  // namespace gmplab::gc
