#pragma once

#include <deque>
#include <functional>
#include <gmplab/detail/lock.hpp>

#include "gc/scan.hpp"
#include "gc/tuning.hpp"
#include "scheduler/state/p.hpp"

namespace gmplab::gc {

/// The objects that have finalizers, and the one G that runs those.
class alignas(platform::cache_line) Finalizers {
 public:
  explicit Finalizers(const Tuning& tuning) : tuning_(tuning) {}

  void add(core::P& p, void* object, std::function<void(void*)> call);

  /// Between the end of marking and the sweep, for one G at a time: queues the finalizers of white
  /// objects, and marks all that those lead to. Returns the bytes marked. No other G can reach a
  /// white object, so this needs no barrier, and it passes checkpoints.
  std::int64_t rescue(Colour black);

  /// The finalizer G if it rests and has work, or null.
  core::G* take_g();

  /// After the run.
  std::uint64_t started() const { return started_; }

 private:
  struct Entry {
    void* object = nullptr;
    std::function<void(void*)> call;
    /// Empty until the finalizer is due.
    detail::Hold hold;
  };

  void find_white(Colour black);
  void queue_found();
  [[noreturn]] void serve();

  const Tuning& tuning_;
  // The end of the run can abandon a G at any checkpoint, so none keeps these on its stack.
  /// For `rescue`.
  std::deque<Entry> watched_;
  std::deque<Entry> found_;
  Scan scan_;
  /// For the finalizer G.
  Entry running_;
  std::uint64_t started_ = 0;

  /// `resting_` and `due_` both have something. Written under the lock.
  alignas(platform::cache_line) platform::Atomic<bool> wants_waking_{false};

  /// Guards all below.
  alignas(platform::cache_line) detail::Lock lock_;
  std::deque<Entry> waiting_;
  std::deque<Entry> due_;
  bool has_g_ = false;
  core::G* resting_ = nullptr;
};

}  // namespace gmplab::gc
