#pragma once

namespace gmplab::platform {

/// Must come before `fence_other_threads`. It is quick only while the process has one thread.
void register_for_membarrier();

}  // namespace gmplab::platform
