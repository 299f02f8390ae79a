#pragma once

#include <gmplab/platform/atomic.hpp>
#include <gmplab/time.hpp>

namespace gmplab {

/// Uses this much CPU time. The G can be preempted meanwhile, and then resumes what is left.
void work(AnyDuration time);

/// Declares that the caller's real computation takes this long. It is free on the native machine,
/// where the computation takes its own time.
inline void charge(AnyDuration time) { platform::charge(time); }

/// Holds the calling thread in the kernel, like a slow system call. Call it inside `blocking`.
void block_thread(AnyDuration time);

}  // namespace gmplab
