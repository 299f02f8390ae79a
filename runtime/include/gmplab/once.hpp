#pragma once

#include <gmplab/detail/latch.hpp>
#include <utility>

namespace gmplab {

/// Runs one function, however many Gs ask.
class Once {
 public:
  Once() = default;
  Once(const Once&) = delete;
  Once& operator=(const Once&) = delete;

  /// The first call runs its function, and the others wait until that has ended. As in Go, a run
  /// that throws still counts. Only the first caller gets the exception.
  template <class Function>
  void call(Function&& function) {
    detail::checkpoint_if_g();
    if (ended_.is_open()) return;
    if (begun_.exchange(true)) return ended_.wait(detail::WaitReason::once);
    try {
      std::forward<Function>(function)();
    } catch (...) {
      ended_.open();
      throw;
    }
    ended_.open();
  }

 private:
  detail::Latch ended_;
  platform::Atomic<bool> begun_{false};
};

}  // namespace gmplab
