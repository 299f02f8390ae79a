#pragma once

#include <gmplab/platform/atomic.hpp>
#include <memory>

namespace gmplab::core {

/// A part of the runtime that is made on first use, and lasts until the run's threads have ended.
/// Until then it costs the scheduler a read of a line that nobody writes.
template <class T>
class Service {
 public:
  Service() = default;
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  ~Service() { delete made_.peek(); }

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
