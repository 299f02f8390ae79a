#pragma once

#include <cstdint>
#include <gmplab/detail/park.hpp>

namespace gmplab {

/// A count of permits. Waiters are served strictly in order of arrival, so one that wants many is
/// not overtaken by those that want few. A negative number throws std::invalid_argument.
class Semaphore {
 public:
  explicit Semaphore(std::int64_t permits);
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;

  /// Parks the calling G until it can take them all at once.
  void acquire(std::int64_t permits = 1);
  /// False if that would have to wait.
  bool try_acquire(std::int64_t permits = 1);
  /// Any thread may call it, and the count may rise above the first.
  void release(std::int64_t permits = 1);

 private:
  bool take(std::int64_t permits);

  detail::Lock lock_{detail::Lock::Guards::program};
  std::int64_t free_;
  detail::WaitList waiters_;
};

}  // namespace gmplab
