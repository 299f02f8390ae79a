#include <gmplab/detail/latch.hpp>
#include <mutex>
#include <utility>

namespace gmplab::detail {

void Latch::open() {
  const Visit visit;
  std::unique_lock held(lock_);
  open_.store(true, std::memory_order_release);
  WaitList released = std::exchange(waiters_, {});
  held.unlock();
  released.ready_all();
}

void Latch::wait(WaitReason reason) {
  const RuntimeCall call;
  std::unique_lock held(lock_);
  if (is_open()) return;
  Waiter waiter;
  waiters_.push_back(waiter);
  park(*held.release(), reason);
}

}  // namespace gmplab::detail
