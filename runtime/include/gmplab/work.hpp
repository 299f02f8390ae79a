#pragma once

#include <gmplab/platform/atomic.hpp>
#include <gmplab/time.hpp>
#include <utility>

namespace gmplab {

/// Uses this much CPU time. The G can be preempted meanwhile, and then resumes what is left.
void work(AnyDuration time);

/// Adds this much time on a simulated machine, for a computation that it cannot see, such as one in
/// a library. It is free on the native machine, where the computation takes its own time.
inline void charge(AnyDuration time) { platform::charge(time); }

/// Calls `computation`. A simulated machine charges `time` for it, in place of its own estimate for
/// the code and the memory that it uses.
template <class Computation>
void charge(AnyDuration time, Computation&& computation) {
  {
    const platform::Unmetered declared;
    std::forward<Computation>(computation)();
  }
  charge(time);
}

/// Holds the calling thread in the kernel, like a slow system call. Call it inside `blocking`.
void block_thread(AnyDuration time);

}  // namespace gmplab
