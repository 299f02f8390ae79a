// What programs do with sockets.
//
// A G can be abandoned at any checkpoint. None may come between the opening of a descriptor and its
// adoption by the poller, which closes what is left at the end of the run.

#include <arpa/inet.h>
#include <fmt/format.h>

#include <gmplab/errors.hpp>
#include <gmplab/net.hpp>

#include "net/netpoller.hpp"
#include "scheduler/checkpoint.hpp"

namespace gmplab {
namespace {

using core::Direction;
using detail::SocketHandle;
using Lease = SocketHandle::Lease;

/// No error for a result that is not negative.
std::error_code error_of(std::ptrdiff_t result) {
  if (result >= 0) return {};
  return {static_cast<int>(-result), std::generic_category()};
}

platform::Endpoint endpoint_of(const net::Address& address) {
  in_addr host{};
  if (inet_pton(AF_INET, address.host.c_str(), &host) != 1) {
    throw BadInput(fmt::format(
        "the host '{}' is not an IPv4 address such as 127.0.0.1; names are not looked up",
        address.host));
  }
  return {ntohl(host.s_addr), address.port};
}

/// Every call that only a G may make begins here.
core::Scheduler& enter(const char* call) {
  core::M& m = core::running_m(call);
  core::Scheduler& s = m.self.scheduler;
  pass_checkpoint(m);
  return s;
}

/// `opened` is a descriptor or a failure.
net::Result<SocketHandle> adopt(core::Scheduler& s, std::ptrdiff_t opened) {
  if (opened < 0) return {{}, error_of(opened)};
  const detail::RuntimeCall call;
  const int descriptor = static_cast<int>(opened);
  try {
    return core::Netpoller::of(s).adopt(descriptor);
  } catch (const std::system_error& no_poller) {
    platform::close(descriptor);
    return {{}, no_poller.code()};
  }
}

/// The socket went with its run.
bool is_live(const Lease& lease) {
  return lease.socket != nullptr && lease.run == detail::run_number();
}

/// The calling G's turn at one direction of a socket.
class Turn {
 public:
  Turn(const char* call, const SocketHandle& handle, Direction direction)
      : lease_(handle.lease()), direction_(direction), scheduler_(enter(call)) {
    if (is_live(lease_)) held_ = std::unique_lock(lease_.socket->turn(direction));
  }

  core::Scheduler& scheduler() const { return scheduler_; }

  template <class Call>
  std::ptrdiff_t perform(Call call) const {
    return held_ ? lease_.socket->perform(lease_.generation, direction_, call) : -EBADF;
  }
  std::ptrdiff_t read(std::span<char> buffer) const {
    return held_ ? lease_.socket->read(lease_.generation, buffer) : -EBADF;
  }

 private:
  detail::RuntimeCall call_;
  Lease lease_;
  Direction direction_;
  core::Scheduler& scheduler_;
  std::unique_lock<Mutex> held_;
};

void close_socket(Lease lease) {
  const detail::Visit visit;
  if (is_live(lease)) lease.socket->close(lease.generation);
}

void limit(Lease lease, Direction direction, Time deadline) {
  const detail::Visit visit;
  if (is_live(lease)) lease.socket->set_deadline(lease.generation, direction, deadline);
}

}  // namespace

SocketHandle::~SocketHandle() {
  if (lease_.socket == nullptr) return;
  const Visit visit;
  if (!is_live(lease_)) return;
  lease_.socket->close(lease_.generation);
  lease_.socket->poller().recycle(*lease_.socket);
}

namespace net {

Result<std::size_t> Conn::read(std::span<char> buffer) const {
  const Turn turn("gmplab::net::Conn::read", handle_, Direction::read);
  const std::ptrdiff_t got = turn.read(buffer);
  return {got < 0 ? 0 : static_cast<std::size_t>(got), error_of(got)};
}

Result<std::size_t> Conn::write(std::string_view bytes) const {
  const Turn turn("gmplab::net::Conn::write", handle_, Direction::write);
  std::size_t written = 0;
  do {
    const std::ptrdiff_t taken = turn.perform(
        [&](int descriptor) { return platform::send(descriptor, bytes.substr(written)); });
    if (taken < 0) return {written, error_of(taken)};
    written += taken;
  } while (written < bytes.size());
  return {written, {}};
}

std::error_code Conn::close_write() const {
  const Turn turn("gmplab::net::Conn::close_write", handle_, Direction::write);
  return error_of(turn.perform(platform::end_sending));
}

void Conn::set_read_deadline(AnyTime deadline) const {
  limit(handle_.lease(), Direction::read, deadline);
}

void Conn::set_write_deadline(AnyTime deadline) const {
  limit(handle_.lease(), Direction::write, deadline);
}

void Conn::close() const { close_socket(handle_.lease()); }

Result<Conn> Listener::accept() const {
  const Turn turn("gmplab::net::Listener::accept", handle_, Direction::read);
  auto [handle, error] = adopt(turn.scheduler(), turn.perform(platform::accept));
  return {Conn(std::move(handle)), error};
}

void Listener::set_deadline(AnyTime deadline) const {
  limit(handle_.lease(), Direction::read, deadline);
}

void Listener::close() const { close_socket(handle_.lease()); }

Result<Listener> listen(const Address& local) {
  core::Scheduler& s = enter("gmplab::net::listen");
  const int descriptor = platform::listen(endpoint_of(local));
  auto [handle, error] = adopt(s, descriptor);
  if (error) return {{}, error};
  return {{std::move(handle), {platform::listening_endpoint(descriptor).port, local.host}}, {}};
}

Result<Conn> dial(const Address& remote, AnyTime deadline) {
  constexpr const char* call = "gmplab::net::dial";
  core::Scheduler& s = enter(call);
  auto [handle, error] = adopt(s, platform::connect(endpoint_of(remote)));
  if (error) return {{}, error};

  limit(handle.lease(), Direction::write, deadline);
  error = error_of(Turn(call, handle, Direction::write).perform(platform::connect_outcome));
  if (error) return {{}, error};
  limit(handle.lease(), Direction::write, never);
  return {Conn(std::move(handle)), {}};
}

Result<std::array<Conn, 2>> pipe() {
  core::Scheduler& s = enter("gmplab::net::pipe");
  const std::array<int, 2> ends = platform::open_pipe();
  Result<SocketHandle> one = adopt(s, ends[0]);
  Result<SocketHandle> other = adopt(s, ends[1]);
  if (one.error || other.error) return {{}, one.error ? one.error : other.error};
  return {{Conn(std::move(one.value)), Conn(std::move(other.value))}, {}};
}

}  // namespace net
}  // namespace gmplab
