#pragma once

#include <cstdint>
#include <gmplab/detail/park.hpp>
#include <gmplab/go.hpp>
#include <utility>

namespace gmplab {

/// Waits for a number of things to finish. It can be used again once its waiters have returned,
/// and destroyed as soon as they have.
class WaitGroup {
 public:
  WaitGroup() = default;
  explicit WaitGroup(std::int64_t count) : state_(count * one) {}
  WaitGroup(const WaitGroup&) = delete;
  WaitGroup& operator=(const WaitGroup&) = delete;

  /// Any thread may call these two. They throw std::logic_error if the count goes below zero.
  void add(std::int64_t count = 1);
  void done() { add(-1); }

  /// Starts `function` as a G that counts until it returns. If it throws, it never stops counting,
  /// and the exception ends the run.
  template <class Function>
  void go(Function&& function, Site site = Site::here()) {
    auto counted = [this, kept = std::forward<Function>(function)]() mutable {
      kept();
      done();
    };
    add();
    try {
      gmplab::go(std::move(counted), site);
    } catch (...) {
      done();
      throw;
    }
  }

  /// Parks the calling G until the count is zero.
  void wait();

 private:
  static constexpr std::int64_t has_waiters = 1;  // Changed only under `lock_`.
  static constexpr std::int64_t one = 2;

  [[noreturn, gnu::cold]] void undo_and_throw(std::int64_t count);
  void release_waiters();

  SoloAtomic<std::int64_t> state_{0};  // The count times `one`, plus `has_waiters`.
  detail::Lock lock_{detail::Lock::Guards::program};
  detail::WaitList waiters_;
};

}  // namespace gmplab
