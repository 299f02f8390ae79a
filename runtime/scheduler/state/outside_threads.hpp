#pragma once

#include <gmplab/outside.hpp>
#include <vector>

#include "scheduler/state/idle_lock.hpp"

namespace gmplab::core {

/// A run's `OutsideThread`s. While one of them is running, parked Gs are not a deadlock.
class OutsideThreads {
 public:
  void note_started(const HeldIdleLock& /*held*/) { ++running_; }
  void note_ended(const HeldIdleLock& /*held*/) { --running_; }
  int running(const Unchanging& /*proof*/) const { return running_; }

  // The run joins the threads of those objects that its abandoned Gs will never destroy.

  void add(OutsideThread& thread, const HeldIdleLock& /*held*/) { alive_.push_back(&thread); }
  void remove(OutsideThread& thread, const HeldIdleLock& /*held*/) { std::erase(alive_, &thread); }
  void join_all(const AtRest& /*proof*/) {
    for (OutsideThread* thread : alive_) thread->join();
  }

 private:
  int running_ = 0;
  std::vector<OutsideThread*> alive_;
};

}  // namespace gmplab::core
