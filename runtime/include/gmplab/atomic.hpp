#pragma once

#include <gmplab/platform/atomic.hpp>

namespace gmplab {

/// An atomic for programs and policies. It costs a simulated machine what a std::atomic does.
/// Unlike that, its stores can linger in the tester's store buffers.
template <class T>
using Atomic = platform::Atomic<T>;

}  // namespace gmplab
