#pragma once

#include <atomic>
#include <exception>
#include <utility>

namespace gmplab::core {

/// The exception that ends a run. If several Gs throw, the first one counts.
class FirstError {
 public:
  /// Any thread may call this.
  void offer(std::exception_ptr error) {
    if (!taken_.test_and_set()) error_ = std::move(error);
  }
  /// Once every M has ended.
  void rethrow_if_any() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::atomic_flag taken_;
  std::exception_ptr error_;
};

}  // namespace gmplab::core
