#include <array>
#include <gmplab/detail/alarm.hpp>
#include <mutex>
#include <utility>

namespace gmplab::detail {

bool Alarm::set(Time new_due, Duration new_period) {
  const ChannelVisit visit;
  std::unique_lock held(lock);
  const bool was_pending = std::exchange(due, new_due) != never;
  period = new_period;
  WaitList claimed;
  claim_all(receivers, claimed);
  held.unlock();
  wake_all(claimed);
  return was_pending;
}

bool ReceiveTime::attempt(Candidate*& /*partner*/) {
  const Time now = Clock::now();
  if (now < alarm_.due) return false;
  received_ = std::exchange(alarm_.due, never);
  if (const Duration period = alarm_.period; period > Duration(0)) {
    const Time last_beat = now - (now - received_) % period;
    alarm_.due = later(last_beat, period);
  }
  return true;
}

WaitList* ReceiveTime::prepare(Candidate& receiver) {
  receiver.entrant = look_again;
  return &alarm_.receivers;
}

Time TimeSource::recv() const {
  ReceiveTime receive(state_);
  std::array<Operation*, 1> only = {&receive};
  std::array<Selectable*, 1> room = {};
  choose(only, room, WaitReason::receive);
  return receive.received();
}

std::optional<Time> TimeSource::try_recv() const {
  checkpoint_if_g();
  const ChannelVisit visit;
  ReceiveTime receive(state_);
  Candidate* nobody = nullptr;
  const std::lock_guard held(state_->lock);
  return receive.attempt(nobody) ? std::optional(receive.received()) : std::nullopt;
}

}  // namespace gmplab::detail
