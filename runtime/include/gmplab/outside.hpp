#pragma once

#include <functional>
#include <gmplab/platform/thread.hpp>
#include <gmplab/time.hpp>

namespace gmplab {

/// Says that a foreign thread may yet bring work. While one exists, a run whose Gs are all parked
/// waits; otherwise it is a deadlock once `stall.deadlock` has passed.
class KeepAlive {
 public:
  KeepAlive();
  KeepAlive(const KeepAlive&) = delete;
  KeepAlive& operator=(const KeepAlive&) = delete;
  ~KeepAlive();
};

/// A thread outside the scheduler under test, such as a load generator. It runs on the CPU that
/// `Config::reserve_outside_cpu` keeps apart, if there is one, and keeps the run alive.
class OutsideThread {
 public:
  /// Only a G may start one. Throws std::system_error if the machine has no thread to give.
  explicit OutsideThread(std::function<void(const OutsideThread&)> body);
  OutsideThread(const OutsideThread&) = delete;
  OutsideThread& operator=(const OutsideThread&) = delete;
  ~OutsideThread();

  bool has_own_cpu() const { return has_own_cpu_; }
  /// For the thread itself: returns at `deadline`, as exactly as the machine can.
  void wait_until(AnyTime deadline) const { platform::wait_until(deadline, has_own_cpu_); }
  /// Blocks the caller's thread until the body has returned, as the destructor does. A G should
  /// learn from a channel or a WaitGroup that the body is ending, or call this inside `blocking`.
  void join() { thread_.join(); }

 private:
  bool has_own_cpu_ = false;
  platform::Thread thread_;
};

}  // namespace gmplab
