#include "gc/finalizers.hpp"

#include "gc/own_g.hpp"
#include "scheduler/wake.hpp"

namespace gmplab::gc {

void Finalizers::add(core::P& p, void* object, std::function<void(void*)> call) {
  const std::lock_guard held(lock_);
  if (!std::exchange(has_g_, true)) resting_ = &make_resting_g(p, [this] { serve(); });
  waiting_.push_back({object, std::move(call), {}});
}

std::int64_t Finalizers::rescue(Colour black) {
  // All are found before any is marked, so that a cycle of them does not keep itself alive.
  find_white(black);
  if (found_.empty()) return 0;
  scan_.black = black;
  for (Entry& entry : found_) {
    entry.hold = detail::Hold(entry.object);
    scan_.shade(entry.object);
    for (checkpoint(); !scan_.grey.empty(); checkpoint()) {
      scan_.trace_one();
      platform::charge(tuning_.mark_cost);
    }
  }
  queue_found();
  return std::exchange(scan_.marked_bytes, 0);
}

void Finalizers::find_white(Colour black) {
  {
    const std::lock_guard held(lock_);
    watched_.swap(waiting_);
  }
  for (; !watched_.empty(); watched_.pop_front()) {
    checkpoint();
    Entry& entry = watched_.front();
    const Span& span = Span::of(entry.object);
    if (span.colour(span.cell_of(entry.object)).load(std::memory_order_relaxed) == black) {
      const std::lock_guard held(lock_);
      waiting_.push_back(std::move(entry));
    } else {
      found_.push_back(std::move(entry));
    }
  }
}

void Finalizers::queue_found() {
  for (; !found_.empty(); found_.pop_front()) {
    const std::lock_guard held(lock_);
    due_.push_back(std::move(found_.front()));
    if (resting_ != nullptr) wants_waking_.store(true);
  }
  // If this finds no P to search, the caller's own will.
  core::P& p = *core::current_m()->p;
  wake_spinner(p, p.scheduler.everyone());
}

core::G* Finalizers::take_g() {
  if (!wants_waking_.load(std::memory_order_relaxed)) return nullptr;
  const std::lock_guard held(lock_);
  return wants_waking_.exchange(false) ? std::exchange(resting_, nullptr) : nullptr;
}

void Finalizers::serve() {
  while (true) {
    checkpoint();
    std::unique_lock held(lock_);
    if (due_.empty()) {
      resting_ = core::current_m()->g;
      rest(held);
      continue;
    }
    running_ = std::move(due_.front());
    due_.pop_front();
    held.unlock();

    ++started_;
    running_.call(running_.object);
    running_ = {};
  }
}

}  // namespace gmplab::gc
