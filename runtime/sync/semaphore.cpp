#include <gmplab/semaphore.hpp>
#include <limits>
#include <mutex>
#include <stdexcept>

namespace gmplab {
namespace {

struct Request : detail::Waiter {
  std::int64_t permits = 0;
};

std::int64_t checked(std::int64_t permits) {
  if (permits < 0) throw std::invalid_argument("a Semaphore's permits cannot be negative");
  return permits;
}

}  // namespace

Semaphore::Semaphore(std::int64_t permits) : free_(checked(permits)) {}

/// Under the lock.
bool Semaphore::take(std::int64_t permits) {
  if (checked(permits) > free_ || !waiters_.empty()) return false;
  free_ -= permits;
  return true;
}

void Semaphore::acquire(std::int64_t permits) {
  detail::checkpoint_if_g();
  const detail::RuntimeCall call;
  std::unique_lock held(lock_);
  if (take(permits)) return;
  Request request;
  request.permits = permits;
  waiters_.push_back(request);
  detail::park(*held.release(), detail::WaitReason::semaphore);
}

bool Semaphore::try_acquire(std::int64_t permits) {
  detail::checkpoint_if_g();
  const detail::RuntimeCall call;
  const std::lock_guard held(lock_);
  return take(permits);
}

void Semaphore::release(std::int64_t permits) {
  const detail::Visit visit;
  std::unique_lock held(lock_);
  if (checked(permits) > std::numeric_limits<std::int64_t>::max() - free_) {
    throw std::overflow_error("a Semaphore cannot count that many permits");
  }
  free_ += permits;
  detail::WaitList served;
  while (auto* oldest = static_cast<Request*>(waiters_.front())) {
    // The pop finds nothing if the run has ended since the look.
    if (oldest->permits > free_ || waiters_.pop() == nullptr) break;
    free_ -= oldest->permits;
    served.push_back(*oldest);
  }
  held.unlock();
  served.ready_all();
}

}  // namespace gmplab
