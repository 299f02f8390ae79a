#pragma once

// A managed heap, with a concurrent mark-and-sweep collector. docs/reference/collector.md is the
// guide.
//
//     struct Node {
//       void trace(const gc::Tracer& visit) const { visit(next); }
//       gc::Ptr<Node> next;
//     };
//     gc::Root<Node> head = gc::make<Node>();
//     head->next = gc::make<Node>();
//
// Objects never move, and one lives for as long as a chain of `Ptr`s leads to it from a `Root`. So
// a raw pointer is safe for all of that time, and in any case until the G that obtained it passes
// its next checkpoint. `make` is one, once it has constructed its object.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <gmplab/detail/managed.hpp>
#include <gmplab/platform/atomic.hpp>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

namespace gmplab::gc {

/// The most bytes that one managed object can have.
inline constexpr std::size_t max_object_size = std::size_t{16} * 1024;

template <class T>
class Ptr;

/// Keeps an object alive from outside the managed heap: a stack, a closure, a channel, a global.
/// Any thread may copy, move or destroy one at any time. It is null once its run has ended.
template <class T>
class Root {
 public:
  Root() = default;
  /// Only a running G may call these two. `object` is null, or is or lies in a managed object.
  explicit Root(T* object) : object_(object), hold_(object) {}
  template <class U>
  requires std::convertible_to<U*, T*> Root(const Ptr<U>& pointer) : Root(pointer.get()) {}

  template <class U>
  requires std::convertible_to<U*, T*> Root(Root<U> other)
      : object_(other.get()), hold_(std::move(other.hold_)) {}

  T* get() const { return hold_.holds() ? object_ : nullptr; }
  T* operator->() const { return get(); }
  T& operator*() const { return *get(); }
  explicit operator bool() const { return hold_.holds(); }
  void reset() { hold_ = {}; }

 private:
  template <class U>
  friend class Root;

  T* object_ = nullptr;
  detail::Hold hold_;
};

/// A pointer from one managed object to another. It is constructed with the object that it lies
/// in, whose `trace` must visit it; anywhere else its constructor throws std::logic_error.
///
/// Loads acquire and stores release, so Gs may race on one. Only a running G may store an object.
template <class T>
class Ptr {
 public:
  Ptr() { detail::Construction::admit(this); }
  Ptr(T* object) : Ptr() { *this = object; }
  Ptr(const Ptr& other) : Ptr(other.get()) {}
  template <class U>
  Ptr(const Root<U>& root) : Ptr(root.get()) {}

  Ptr& operator=(T* object) {
    if (object != nullptr) detail::shade(object);
    object_.store(object, std::memory_order_release);
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it stores what it has loaded
  Ptr& operator=(const Ptr& other) { return *this = other.get(); }
  template <class U>
  Ptr& operator=(const Root<U>& root) {
    return *this = root.get();
  }

  T* get() const { return object_.load(std::memory_order_acquire); }
  T* operator->() const { return get(); }
  T& operator*() const { return *get(); }
  explicit operator bool() const { return get() != nullptr; }

 private:
  platform::Atomic<T*> object_;
};

/// What an object's `trace` shows its `Ptr`s to. `trace` runs while Gs use the object, so it reads
/// nothing else that changes.
class Tracer {
 public:
  template <class... T>
  void operator()(const Ptr<T>&... pointers) const {
    (reach(pointers.get()), ...);
  }

 private:
  friend class Scan;
  explicit Tracer(Scan& scan) : scan_(scan) {}
  void reach(const void* object) const;

  Scan& scan_;
};

}  // namespace gmplab::gc

namespace gmplab::detail {

template <class T>
const ManagedType& managed_type() {
  static_assert(sizeof(T) <= gc::max_object_size, "a managed object can have 16 KiB at most");
  static_assert(alignof(T) <= platform::cache_line, "a managed object is aligned to 64 at most");
  const platform::Unmetered shared_by_all_runs;
  static const ManagedType type = [] {
    ManagedType made{ManagedType::next_index(), sizeof(T), nullptr, nullptr};
    if constexpr (requires(const T& object, const gc::Tracer& tracer) { object.trace(tracer); }) {
      made.trace = [](const void* object, const gc::Tracer& tracer) {
        static_cast<const T*>(object)->trace(tracer);
      };
    }
    if constexpr (!std::is_trivially_destructible_v<T>) {
      made.destroy = [](void* object) { std::destroy_at(static_cast<T*>(object)); };
    }
    return made;
  }();
  return type;
}

}  // namespace gmplab::detail

namespace gmplab::gc {

// Only a running G may call these.

/// A new managed object. The G may then have to help the collector, or wait for it.
///
/// `T`'s constructor may call `make`, but must pass no other checkpoint. Its destructor runs on any
/// G or after the run, and must neither pass a checkpoint nor follow a `Ptr`.
template <class T, class... Arguments>
Root<T> make(Arguments&&... arguments) {
  Root<T> root;
  {
    detail::Construction construction(detail::managed_type<T>());
    T* object = ::new (construction.place()) T(std::forward<Arguments>(arguments)...);
    construction.finish();
    root = Root<T>(object);
  }
  detail::pay_for_allocation();
  return root;
}

/// Once no root leads to the object, `finalizer` is called with a new one, once, on the finalizer
/// G. The object and all that it points to are intact then. A finalizer that captures a `Root` of
/// its own object is never called. Throws std::invalid_argument for a null `object`.
template <class T, std::invocable<Root<T>> Finalizer>
void add_finalizer(const Root<T>& object, Finalizer finalizer) {
  detail::add_finalizer(const_cast<std::remove_const_t<T>*>(object.get()),
                        [call = std::move(finalizer)](void* unreachable) mutable {
                          call(Root<T>(static_cast<T*>(unreachable)));
                        });
}

/// Returns once a cycle that began after the call has been marked and swept. The finalizers that it
/// found may not have run yet.
void collect();

struct Status {
  /// The cycles whose marking has ended.
  std::uint64_t cycles = 0;
  bool marking = false;
  /// What the last of them found reachable.
  std::uint64_t live_bytes = 0;
  /// That and all allocation since its start, less a few KiB for each P.
  std::uint64_t heap_bytes = 0;
};

/// It holds until the next checkpoint, but for `heap_bytes`. It is not a checkpoint itself.
Status status();

}  // namespace gmplab::gc
