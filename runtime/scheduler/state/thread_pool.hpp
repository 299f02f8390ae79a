#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "scheduler/state/idle_lock.hpp"
#include "scheduler/state/m.hpp"

namespace gmplab::core {

/// Every M of a run, and the Ps that have work but wait for an M, because the run has as many
/// threads as it may have or the machine has refused one.
class ThreadPool {
 public:
  /// An M whose thread the caller must start, or null if `most_threads` are running already.
  M* add_m(Scheduler& s, int most_threads, const HeldIdleLock& /*held*/) {
    if (running_ >= most_threads) return nullptr;
    ++running_;
    if (unstarted_.empty()) {
      return ms_.emplace_back(std::make_unique<M>(s, static_cast<int>(ms_.size()))).get();
    }
    M* m = unstarted_.back();
    unstarted_.pop_back();
    return m;
  }
  /// Takes back an M from `add_m` whose thread could not be started.
  void note_refused(M& m, const HeldIdleLock& /*held*/) {
    --running_;
    unstarted_.push_back(&m);
  }
  void note_ended(const HeldIdleLock& /*held*/) { --running_; }

  void add_waiting(const Assignment& assignment, const HeldIdleLock& /*held*/) {
    waiting_.push_back(assignment);
  }
  /// The P that has waited longest for an M, if any does.
  std::optional<Assignment> take_waiting(const HeldIdleLock& /*held*/) {
    if (waiting_.empty()) return std::nullopt;
    const Assignment oldest = waiting_.front();
    waiting_.erase(waiting_.begin());
    return oldest;
  }

  std::span<const Assignment> waiting(const Unchanging& /*proof*/) const { return waiting_; }
  std::span<const std::unique_ptr<M>> ms(const Unchanging& /*proof*/) const { return ms_; }
  /// The threads that have been started and have not ended, whether they are asleep or awake.
  int running(const Unchanging& /*proof*/) const { return running_; }
  std::size_t started(const Unchanging& /*proof*/) const { return ms_.size() - unstarted_.size(); }

 private:
  std::vector<std::unique_ptr<M>> ms_;
  std::vector<M*> unstarted_;
  std::vector<Assignment> waiting_;
  int running_ = 0;
};

}  // namespace gmplab::core
