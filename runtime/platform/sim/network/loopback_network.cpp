#include "platform/sim/network/loopback_network.hpp"

namespace gmplab::sim {

void Socket::mark_changed() {
  const std::shared_ptr<Watchlist> list = watchlist.lock();
  if (list && !std::exchange(listed, true)) list->changed.push_back(weak_from_this());
}

int LoopbackNetwork::open(std::shared_ptr<Socket> socket) {
  if (free_.empty()) {
    free_.push_back(static_cast<int>(open_.size()));
    open_.emplace_back();
  }
  const int descriptor = free_.back();
  free_.pop_back();
  open_[descriptor] = std::move(socket);
  return descriptor;
}

std::shared_ptr<Socket> LoopbackNetwork::release(int descriptor) {
  free_.push_back(descriptor);
  return std::move(open_.at(descriptor));
}

void LoopbackNetwork::deliver_until(Tick now) {
  for (; !packets_.empty() && packets_.front().arrival <= now; packets_.pop_front()) {
    if (const std::shared_ptr<Socket> socket = packets_.front().to.lock()) {
      packets_.front().effect(*socket);
      socket->mark_changed();
    }
  }
}

Tick LoopbackNetwork::next_event(const Watchlist& list, Tick now) const {
  if (!list.changed.empty()) return now;
  for (const Packet& packet : packets_) {
    const std::shared_ptr<Socket> socket = packet.to.lock();
    if (socket && socket->watchlist.lock().get() == &list) return packet.arrival;
  }
  return no_tick;
}

}  // namespace gmplab::sim
