#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <gmplab/platform/atomic.hpp>
#include <gmplab/platform/socket.hpp>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "platform/sim/kernel/fiber.hpp"
#include "platform/sim/model/tick.hpp"

namespace gmplab::sim {

struct Socket;

/// What the kernel keeps for a poller.
struct Watchlist {
  /// The sockets to which something has happened since they were last reported.
  std::deque<std::weak_ptr<Socket>> changed;
  bool interrupted = false;
  /// The thread that sleeps in this poller, and whether a caller has already paid for waking it.
  Fiber* sleeper = nullptr;
  bool sleeper_called = false;
  /// A thread that busy-waits for events watches this word.
  alignas(platform::cache_line) platform::Atomic<std::uint32_t> bell;
};

/// A listener, or one end of a connection. Closing it destroys it.
struct Socket : std::enable_shared_from_this<Socket> {
  // Only a listener uses these.
  platform::Endpoint endpoint;
  std::list<std::shared_ptr<Socket>> backlog;

  // Only a connection uses these.
  std::weak_ptr<Socket> peer;
  /// What `connect_outcome` says.
  int outcome = 0;
  std::string inbox;
  /// The bytes that it has sent and its peer has not read.
  std::size_t unread = 0;
  bool awaits_room = false;
  bool can_send = true;
  bool received_all = false;

  std::weak_ptr<Watchlist> watchlist;
  std::uint64_t tag = 0;
  /// Whether it is in its watchlist's `changed`.
  bool listed = false;

  /// Has the socket's poller, if it has one, report on the socket the next time that it is asked.
  void mark_changed();
};

/// The machine's open sockets, and the packets on their way between them.
///
/// Every packet takes the same time, so packets arrive in the order in which they were sent. An
/// arrival is not an event of the simulation. Instead, each system call first delivers the packets
/// that are due, and a thread that sleeps in a poller is woken when its first packet is due.
class LoopbackNetwork {
 public:
  struct Packet {
    Tick arrival;
    std::weak_ptr<Socket> to;
    /// What its arrival does to the socket. A packet for a socket that has been closed is dropped.
    std::function<void(Socket&)> effect;
  };

  /// Returns the socket's new descriptor.
  int open(std::shared_ptr<Socket> socket);
  Socket& operator[](int descriptor) const { return *open_.at(descriptor); }
  /// Frees the descriptor, and returns its socket.
  std::shared_ptr<Socket> release(int descriptor);

  void send(Packet packet) { packets_.push_back(std::move(packet)); }
  void deliver_until(Tick now);
  /// When the watchlist will have something to report, judging by the packets sent so far.
  Tick next_event(const Watchlist& list, Tick now) const;

  std::map<std::uint16_t, std::weak_ptr<Socket>> listeners;

 private:
  std::vector<std::shared_ptr<Socket>> open_;  // By descriptor; null for a free one.
  std::vector<int> free_;
  std::deque<Packet> packets_;
};

}  // namespace gmplab::sim
