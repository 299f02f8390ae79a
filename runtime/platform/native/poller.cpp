// One epoll instance, and an eventfd for `interrupt`. `wait` sleeps in a ppoll of the two, because
// epoll_wait counts only milliseconds and epoll_pwait2 needs Linux 5.11.

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <gmplab/platform/socket.hpp>
#include <gmplab/platform/thread.hpp>
#include <system_error>

#include "platform/native/system_call.hpp"

namespace gmplab::platform {
namespace {

constexpr std::uint32_t stops = EPOLLRDHUP | EPOLLPRI;

struct OwnDescriptor {
  explicit OwnDescriptor(int opened) : number(opened) {
    if (opened < 0) throw std::system_error(-opened, std::generic_category(), "opening a poller");
  }
  OwnDescriptor(const OwnDescriptor&) = delete;
  OwnDescriptor& operator=(const OwnDescriptor&) = delete;
  ~OwnDescriptor() { close(number); }

  int number;
};

void await_any(std::span<pollfd> descriptors, Time deadline) {
  const Time now = Clock::now();
  const timespec timeout = to_timespec(std::max(deadline, now) - now);
  system_call(ppoll, descriptors.data(), descriptors.size(), deadline == never ? nullptr : &timeout,
              nullptr);
}

}  // namespace

struct Poller::Handle {
  OwnDescriptor epoll{system_call(epoll_create1, EPOLL_CLOEXEC)};
  OwnDescriptor bell{system_call(eventfd, 0U, EFD_NONBLOCK | EFD_CLOEXEC)};
};

Poller::Poller() : handle_(std::make_unique<Handle>()) {}
Poller::~Poller() = default;

int Poller::watch(int descriptor, std::uint64_t tag) {
  epoll_event interest{.events = EPOLLIN | EPOLLOUT | stops | EPOLLET, .data = {.u64 = tag}};
  return system_call(epoll_ctl, handle_->epoll.number, EPOLL_CTL_ADD, descriptor, &interest);
}

std::span<Poller::Event> Poller::poll(std::span<Event> room) {
  std::array<epoll_event, most_events> found;
  const int most = static_cast<int>(std::min(room.size(), found.size()));
  const int count = system_call(epoll_wait, handle_->epoll.number, found.data(), most, 0);
  for (int i = 0; i < count; ++i) {
    const auto has = [&](std::uint32_t bits) {
      return (found[i].events & (bits | EPOLLHUP | EPOLLERR)) != 0;
    };
    room[i] = {found[i].data.u64, has(EPOLLIN | stops), has(EPOLLOUT), has(stops)};
  }
  return room.first(std::max(count, 0));
}

std::span<Poller::Event> Poller::wait(Time deadline, std::span<Event> room) {
  std::array<pollfd, 2> both{
      {{handle_->epoll.number, POLLIN, 0}, {handle_->bell.number, POLLIN, 0}}};
  await_any(both, deadline);
  const auto& [epoll, bell] = both;
  if (eventfd_t rings = 0; bell.revents != 0) system_call(eventfd_read, bell.fd, &rings);
  return epoll.revents != 0 ? poll(room) : room.first(0);
}

std::span<Poller::Event> Poller::wait_exactly(Time deadline, bool own_cpu, std::span<Event> room) {
  while (true) {
    const std::span<Event> events = poll(room);
    if (!events.empty() || Clock::now() >= deadline) return events;
    if (own_cpu) continue;
    const ExactTimers exact;
    pollfd epoll{handle_->epoll.number, POLLIN, 0};
    await_any({&epoll, 1}, deadline);
  }
}

void Poller::interrupt() { system_call(eventfd_write, handle_->bell.number, eventfd_t{1}); }

}  // namespace gmplab::platform
