#pragma once

#include <gmplab/platform/atomic.hpp>

namespace gmplab {

/// An atomic for programs and policies. A simulated machine charges for its cache misses, and
/// cannot see a std::atomic at all.
template <class T>
class alignas(platform::lone_atomic_alignment) Atomic : public platform::Atomic<T> {
 public:
  using platform::Atomic<T>::Atomic;
};

}  // namespace gmplab
