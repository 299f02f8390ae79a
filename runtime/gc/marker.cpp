#include "gc/marker.hpp"

#include <algorithm>
#include <mutex>

namespace gmplab::gc {
namespace {

/// Enough to fill a batch if each leads to a few more, and few enough to leave others some.
constexpr std::size_t most_taken = 64;

}  // namespace

void Tracer::reach(const void* object) const {
  if (object != nullptr) scan_.shade(object);
}

void Marker::begin() {
  on_ = true;
  black_ = opposite(black_);
  root_blocks_left_ = roots_.blocks();
  marked_bytes_.store(0);
  // Even with no roots, somebody has to come and find that out.
  has_work_.store(true);
}

int Marker::busy() {
  const std::lock_guard held(lock_);
  return busy_;
}

bool Marker::shade(Scan& scan, const void* object) {
  scan.black = black_;
  scan.shade(object);
  if (scan.marked_bytes == 0) return false;
  const std::lock_guard held(lock_);
  const bool found_work = hand_in(scan);
  return found_work && !has_work_.exchange(true);
}

Marker::Left Marker::mark_batch(Scan& scan, const platform::Atomic<std::uint32_t>& interrupt) {
  scan.black = black_;
  std::unique_lock held(lock_);
  ++busy_;
  const bool takes_roots = root_blocks_left_ > 0;
  const std::size_t block = takes_roots ? --root_blocks_left_ : 0;
  if (!takes_roots) {
    const auto taken = static_cast<std::ptrdiff_t>(std::min((grey_.size() + 1) / 2, most_taken));
    scan.grey.assign(grey_.begin(), grey_.begin() + taken);
    grey_.erase(grey_.begin(), grey_.begin() + taken);
  }
  publish();
  held.unlock();

  if (takes_roots) scan_roots(scan, block);
  for (int traced = 0; traced < tuning_.batch && !scan.grey.empty(); ++traced) {
    scan.trace_one();
    platform::charge(tuning_.mark_cost);
    if (interrupt.load(std::memory_order_relaxed) != 0) break;
  }

  held.lock();
  --busy_;
  hand_in(scan);
  if (publish()) return Left::work;
  return busy_ > 0 ? Left::others : Left::nothing;
}

void Marker::scan_roots(Scan& scan, std::size_t block) {
  for (const RootSlot& slot : roots_.block(block).slots) {
    if (slot.holders.load(std::memory_order_acquire) == 0) continue;
    scan.shade(slot.object.load(std::memory_order_acquire));
  }
}

/// With the lock held. True if the scan had grey objects.
bool Marker::hand_in(Scan& scan) {
  marked_bytes_.store(marked_bytes_.peek() + std::exchange(scan.marked_bytes, 0),
                      std::memory_order_relaxed);
  if (scan.grey.empty()) return false;
  grey_.insert(grey_.end(), scan.grey.begin(), scan.grey.end());
  scan.grey.clear();
  return true;
}

/// With the lock held. True if there is work.
bool Marker::publish() {
  const bool has_work = root_blocks_left_ > 0 || !grey_.empty();
  if (has_work_.peek() != has_work) has_work_.store(has_work);
  return has_work;
}

}  // namespace gmplab::gc
