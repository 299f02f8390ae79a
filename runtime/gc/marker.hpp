#pragma once

#include <deque>

#include "gc/roots.hpp"
#include "gc/scan.hpp"
#include "gc/tuning.hpp"

namespace gmplab::gc {

/// The work of marking, which any number of Gs share a batch at a time. None of these calls passes
/// a checkpoint, and each leaves its `Scan` empty. So whenever the world is stopped, all the work
/// that is left is here.
class alignas(platform::cache_line) Marker {
 public:
  Marker(const Tuning& tuning, RootTable& roots) : tuning_(tuning), roots_(roots) {}

  // With the world stopped.

  /// Makes every object white, and every block of roots a piece of work.
  void begin();
  void end() { on_ = false; }

  // For a P's holder. The first two change only while the world is stopped.

  bool on() const { return on_; }
  /// The colour of new objects, and of those that the latest cycle has reached.
  Colour black() const { return black_; }
  std::int64_t marked_bytes() const { return marked_bytes_.load(std::memory_order_relaxed); }
  /// The Gs that are inside `mark_batch`.
  int busy();

  /// The write barrier. True if there was no work before, and now there is.
  bool shade(Scan& scan, const void* object);

  enum class Left {
    work,
    others,   ///< No work for now, but other Gs are in the middle of a batch.
    nothing,  ///< Marking is done, unless the barrier has found more since.
  };
  /// Does some work, if there is any. It stops early once `interrupt` is not zero.
  Left mark_batch(Scan& scan, const platform::Atomic<std::uint32_t>& interrupt);

  /// For any thread.
  bool has_work() const { return has_work_.load(); }

 private:
  void scan_roots(Scan& scan, std::size_t block);
  bool hand_in(Scan& scan);
  bool publish();

  const Tuning& tuning_;
  RootTable& roots_;
  bool on_ = false;
  Colour black_ = Colour::even;

  /// Written under the lock, and only when it changes: every search reads it.
  alignas(platform::cache_line) platform::Atomic<bool> has_work_{false};

  /// Guards all below.
  alignas(platform::cache_line) detail::Lock lock_;
  platform::Atomic<std::int64_t> marked_bytes_{0};
  /// The oldest go first, since most hangs from them.
  std::deque<const void*> grey_;
  std::size_t root_blocks_left_ = 0;
  int busy_ = 0;
};

}  // namespace gmplab::gc
