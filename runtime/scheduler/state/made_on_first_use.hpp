#pragma once

#include <gmplab/platform/atomic.hpp>
#include <memory>

namespace gmplab::core {

/// A part of the runtime that is made on first use, and lasts until the run's threads have ended.
/// Until it is made, it costs the scheduler only a read of a cache line that nobody writes.
template <class T>
class MadeOnFirstUse {
 public:
  MadeOnFirstUse() = default;
  MadeOnFirstUse(const MadeOnFirstUse&) = delete;
  MadeOnFirstUse& operator=(const MadeOnFirstUse&) = delete;
  ~MadeOnFirstUse() { delete made_.peek(); }

  /// Null until it has been made.
  T* get() const { return made_.peek() != nullptr ? made_.load() : nullptr; }

  /// False if another thread was first. `candidate` is then destroyed.
  bool install(std::unique_ptr<T> candidate) {
    T* absent = nullptr;
    return made_.compare_exchange_strong(absent, candidate.get()) && candidate.release() != nullptr;
  }

 private:
  platform::Atomic<T*> made_{nullptr};
};

}  // namespace gmplab::core
