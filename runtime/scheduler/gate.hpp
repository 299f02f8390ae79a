#pragma once

#include "scheduler/scheduler.hpp"

// The way in for threads that are not Ms. They come and go as they like, so the gate keeps the
// scheduler alive while one is inside.

namespace gmplab::core {

/// Gives the calling thread an `Actor` in the current run. An M has its own, and so has an
/// `OutsideThread`. Any other thread uses the gate's, and holds the gate's lock for as long as this
/// object lives.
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
  detail::RuntimeCall call_;
  detail::InCompany in_company_;
  Actor* actor_;
  bool holds_gate_;
};

void open_gate(Scheduler& s);
/// Returns once no foreign thread is inside the scheduler, or can still see a parked G.
void close_gate();

/// Whether a `KeepAlive` exists.
bool kept_alive();

}  // namespace gmplab::core
