#pragma once

#include <gmplab/detail/park.hpp>

namespace gmplab::detail {

/// Holds Gs back until it is opened, once and for good. It must outlive the call of `open`.
class Latch {
 public:
  bool is_open() const { return open_.load(std::memory_order_acquire); }
  void open();
  void wait(WaitReason reason);

 private:
  /// Written under `lock_`.
  platform::Atomic<bool> open_{false};
  Lock lock_{Lock::Guards::program};
  WaitList waiters_;
};

}  // namespace gmplab::detail
