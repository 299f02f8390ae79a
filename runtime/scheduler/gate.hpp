#pragma once

#include "scheduler/scheduler.hpp"

// The way in for threads that are not Ms. They come and go as they like, so the gate keeps the
// scheduler alive while one is inside.

namespace gmplab::core {

/// The calling thread's standing with the current run: an M acts as itself, and any other thread
/// holds the gate for as long as this lives.
class Caller {
 public:
  Caller();
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  ~Caller();

  /// Null if no run is in progress.
  Actor* actor() const { return actor_; }
  /// Throws std::logic_error, naming `call`, if no run is in progress.
  Scheduler& scheduler(const char* call) const;

 private:
  Actor* actor_;
  bool holds_gate_;
};

void open_gate(Scheduler& s);
/// Returns once no foreign thread is inside the scheduler, or can still see a parked G.
void close_gate();

/// Whether a `KeepAlive` exists.
bool kept_alive();

}  // namespace gmplab::core
