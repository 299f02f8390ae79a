#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

// What gmplab/gc.hpp needs of the collector, without the objects' types.

namespace gmplab::gc {
class Scan;
class Span;
class Tracer;
struct Local;
struct RootSlot;
}  // namespace gmplab::gc

namespace gmplab::detail {

/// All that the collector knows of a type.
struct ManagedType {
  static std::size_t next_index();

  /// Dense, and different in each process. It may pick a place in a table, but never an order.
  std::size_t index;
  std::size_t size;
  /// Null for a type without traced pointers.
  void (*trace)(const void* object, const gc::Tracer& tracer);
  /// Null if there is nothing to do.
  void (*destroy)(void* object);
};

/// A share in one slot of the table of roots. It knows its run, and is inert once that has ended.
class Hold {
 public:
  Hold() = default;
  /// Only a running G can hold an object, unless it is null.
  explicit Hold(const void* object);
  Hold(const Hold& other) noexcept;
  Hold(Hold&& other) noexcept : slot_(std::exchange(other.slot_, nullptr)), run_(other.run_) {}
  Hold& operator=(Hold other) noexcept {
    std::swap(slot_, other.slot_);
    std::swap(run_, other.run_);
    return *this;
  }
  ~Hold() {
    if (slot_ != nullptr) release();
  }

  bool holds() const noexcept;

 private:
  void release() noexcept;

  gc::RootSlot* slot_ = nullptr;
  std::uint32_t run_ = 0;
};

/// Spans the constructor of a managed object. Without `finish`, the memory stays free.
class Construction {
 public:
  explicit Construction(const ManagedType& type);
  Construction(const Construction&) = delete;
  Construction& operator=(const Construction&) = delete;
  ~Construction();

  void* place() const { return place_; }
  void finish();

  /// Throws std::logic_error unless `field` is inside a traced object that is being constructed.
  static void admit(const void* field);

 private:
  gc::Local& local_;
  const Construction* outer_;
  gc::Span& span_;
  void* place_;
};

/// The checkpoint at the end of `make`, where the G also does its share of collecting.
void pay_for_allocation();
/// The write barrier, for a pointer that is about to be stored.
void shade(const void* object);
void add_finalizer(void* object, std::function<void(void*)> finalizer);

}  // namespace gmplab::detail
