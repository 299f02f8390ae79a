#include "scheduler/state/locked_queue.hpp"

#include "scheduler/state/sysmon_mailbox.hpp"

namespace gmplab::core {

LockedQueue::LockedQueue(std::unique_ptr<policy::SharedQueue> container, bool measures_waits,
                         SysmonMailbox& sysmon)
    : container_(std::move(container)),
      concurrent_(dynamic_cast<policy::ConcurrentQueue*>(container_.get())),
      throttled_(dynamic_cast<policy::ThrottledQueue*>(container_.get())),
      sysmon_(sysmon),
      measures_waits_(measures_waits) {
  is_fifo_ = dynamic_cast<policy::Fifo*>(container_.get()) != nullptr;
  is_plain_ = !measures_waits && concurrent_ == nullptr && throttled_ == nullptr;
  if (concurrent_ != nullptr) size_.store(ask_container);
}

Time LockedQueue::oldest_since() const {
  return concurrent_ != nullptr ? runnable_since(concurrent_->oldest()) : oldest_since_.load();
}

void LockedQueue::publish_more() {
  if (concurrent_ != nullptr) return;
  if (throttled_ != nullptr) {
    const Time opens = count_ > 0 ? throttled_->closed_until() : Time();
    withheld_ = opens > Clock::now() ? count_ : 0;
    if (withheld_ > 0) sysmon_.request_wake_up_by(opens);
  }
  if (measures_waits_) {
    const policy::G* oldest = first_;
    if (oldest == nullptr && count_ > 0) oldest = is_fifo_ ? fifo_.first : container_->oldest();
    oldest_since_.store(runnable_since(oldest), std::memory_order_release);
  }
  size_.store(held_size(), std::memory_order_release);
}

}  // namespace gmplab::core
