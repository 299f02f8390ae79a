#pragma once

#include <cstdint>
#include <gmplab/solo_atomic.hpp>
#include <utility>

namespace gmplab::detail {

/// A base for what `Shared` points to.
class Owned {
 public:
  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  virtual ~Owned() = default;

 private:
  template <class T>
  friend class Shared;

  SoloAtomic<std::int64_t> owners_{1};
};

/// Like a std::shared_ptr, but its count is a `SoloAtomic`. A G that captures a channel copies one
/// of these twice.
template <class T>
class Shared {
 public:
  Shared() = default;
  template <class... Arguments>
  static Shared make(Arguments... arguments) {
    Shared made;
    made.object_ = new T(arguments...);
    return made;
  }

  Shared(const Shared& other) : Shared(other.get()) {}
  template <class Derived>
  Shared(const Shared<Derived>& other) : Shared(other.get()) {}
  Shared(Shared&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Shared& operator=(Shared other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Shared() {
    if (object_ != nullptr) let_go(*object_);
  }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }

 private:
  explicit Shared(T* object) : object_(object) {
    if (object_ != nullptr) object_->owners_.fetch_add(1, std::memory_order_relaxed);
  }

  /// Inlined, it makes GCC warn of a use after the free, as it cannot follow the count.
  [[gnu::noinline]] static void destroy(Owned& object) { delete &object; }
  static void let_go(Owned& object) {
    if (object.owners_.fetch_sub(1, std::memory_order_acq_rel) == 1) destroy(object);
  }

  T* object_ = nullptr;
};

}  // namespace gmplab::detail
