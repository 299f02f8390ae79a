#include "net/netpoller.hpp"

#include <memory>

#include "scheduler/polling.hpp"

namespace gmplab::core {
namespace {

using Events = std::array<platform::Poller::Event, platform::Poller::most_events>;

}  // namespace

Netpoller& Netpoller::of(Scheduler& s) {
  Network* network = s.network.get();
  if (network == nullptr) network = &install(s, std::make_unique<Netpoller>(s.config.settings));
  return static_cast<Netpoller&>(*network);
}

Netpoller::Netpoller(const Settings& settings)
    : batch_(settings.count("net.batch")),
      waits_after_short_read_(settings.text("net.short_read") == "wait") {}

void Netpoller::poll(std::vector<G*>& ready) {
  Events room;
  for (const auto& event : poller_.poll({room.data(), batch_})) Socket::deliver(event, ready);
}

void Netpoller::wait(Time deadline, std::vector<G*>& ready) {
  Events room;
  for (const auto& event : poller_.wait(deadline, {room.data(), batch_})) {
    Socket::deliver(event, ready);
  }
}

net::Result<detail::SocketHandle> Netpoller::adopt(int descriptor) {
  Socket& socket = spare_socket();
  const Socket::Generation generation = socket.open(descriptor);
  detail::SocketHandle handle({&socket, generation, detail::run_number()});
  if (const int failure = poller_.watch(descriptor, socket.tag(generation))) {
    return {{}, {-failure, std::generic_category()}};
  }
  return {std::move(handle), {}};
}

void Netpoller::recycle(Socket& socket) {
  const std::lock_guard held(lock_);
  spare_.push_back(&socket);
}

Socket& Netpoller::spare_socket() {
  const std::lock_guard held(lock_);
  if (spare_.empty()) return sockets_.emplace_back(*this);
  Socket& socket = *spare_.back();
  spare_.pop_back();
  return socket;
}

}  // namespace gmplab::core
