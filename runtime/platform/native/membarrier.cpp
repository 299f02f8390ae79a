#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <gmplab/platform/thread.hpp>

#include "platform/native/system_call.hpp"

namespace gmplab::platform {

bool allow_fencing_other_threads() {
  return system_call(syscall, SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

bool fence_other_threads() {
  return system_call(syscall, SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
}

}  // namespace gmplab::platform
