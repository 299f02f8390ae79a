#pragma once

// TCP connections and pipes on which a G waits without holding its thread.
// docs/reference/network.md is the guide.

#include <array>
#include <cstddef>
#include <cstdint>
#include <gmplab/time.hpp>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace gmplab {

namespace core {
class Socket;
}

namespace detail {

/// Owns an open socket, for as long as the run lasts in which it was opened.
class SocketHandle {
 public:
  /// One use of a `core::Socket`, which serves many descriptors in turn.
  struct Lease {
    core::Socket* socket = nullptr;
    std::uint32_t generation = 0;
    std::uint32_t run = 0;
  };

  SocketHandle() = default;
  explicit SocketHandle(Lease lease) : lease_(lease) {}
  SocketHandle(SocketHandle&& other) noexcept : lease_(std::exchange(other.lease_, {})) {}
  SocketHandle& operator=(SocketHandle other) noexcept {
    std::swap(lease_, other.lease_);
    return *this;
  }
  ~SocketHandle();

  Lease lease() const { return lease_; }

 private:
  Lease lease_;
};

}  // namespace detail

namespace net {

struct Address {
  /// To `listen`, 0 is any free port.
  std::uint16_t port = 0;
  /// An IPv4 address in numbers. To `listen`, "0.0.0.0" is every interface.
  std::string host = "127.0.0.1";
};

/// What a call made or did, and why it did no more. Beside the system's own errors there are
/// `std::errc::timed_out` for a deadline, and `std::errc::bad_file_descriptor` after `close`.
template <class T>
struct [[nodiscard]] Result {
  /// The value, if there was no error. Throws std::system_error.
  T or_throw() && {
    if (error) throw std::system_error(error);
    return std::move(value);
  }

  T value{};
  std::error_code error;
};

/// One end of a connection or pipe. Gs may share it by reference: reads take turns, as do writes.
/// It is closed by its destructor, or else at the end of the run.
class Conn {
 public:
  /// A closed one.
  Conn() = default;
  explicit Conn(detail::SocketHandle handle) : handle_(std::move(handle)) {}

  // Only a G may call these three.

  /// Waits for at least one byte, and returns how many it read; 0 once the peer has sent its last.
  Result<std::size_t> read(std::span<char> buffer) const;
  /// Waits until all the bytes are on their way, and returns how many are.
  Result<std::size_t> write(std::string_view bytes) const;
  /// Tells the peer that no more will be written. Reading goes on.
  std::error_code close_write() const;

  // Any thread may call the rest.

  /// From `deadline` on, calls fail, those that are waiting too. `never` takes it away.
  void set_read_deadline(AnyTime deadline) const;
  void set_write_deadline(AnyTime deadline) const;
  void set_deadline(AnyTime deadline) const {
    set_read_deadline(deadline);
    set_write_deadline(deadline);
  }
  /// Calls that are waiting fail, as do all later ones.
  void close() const;

 private:
  detail::SocketHandle handle_;
};

/// A port that takes connections. It is shared and closed as a `Conn` is.
class Listener {
 public:
  /// A closed one.
  Listener() = default;
  Listener(detail::SocketHandle handle, Address address)
      : handle_(std::move(handle)), address_(std::move(address)) {}

  /// Only a G may call it.
  Result<Conn> accept() const;

  /// With the port that it really has.
  const Address& address() const { return address_; }
  void set_deadline(AnyTime deadline) const;
  void close() const;

 private:
  detail::SocketHandle handle_;
  Address address_;
};

// Only a G may call these. They throw BadInput for a host that is not an IPv4 address.

Result<Listener> listen(const Address& local = {});
/// The deadline is for connecting only.
Result<Conn> dial(const Address& remote, AnyTime deadline = never);
/// Two ends that are connected to each other. Each reads what the other writes.
Result<std::array<Conn, 2>> pipe();

}  // namespace net
}  // namespace gmplab
