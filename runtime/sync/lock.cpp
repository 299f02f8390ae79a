#include <gmplab/detail/lock.hpp>

namespace gmplab::detail {

void Lock::wait() {
  while (state_.exchange(held_with_sleepers, std::memory_order_acquire) != open) {
    platform::futex_wait(state_, held_with_sleepers);
  }
}

}  // namespace gmplab::detail
