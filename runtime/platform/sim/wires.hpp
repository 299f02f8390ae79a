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
#include <vector>

#include "platform/sim/fiber.hpp"
#include "platform/sim/tick.hpp"

namespace gmplab::sim {

class Simulation;
struct Socket;

/// What the kernel keeps for a poller.
struct Watchlist {
  /// The sockets to which something has happened since they were last reported.
  std::deque<std::weak_ptr<Socket>> changed;
  bool interrupted = false;
  /// The thread that sleeps in it, and whether someone has paid for waking that.
  Fiber* sleeper = nullptr;
  bool sleeper_called = false;
  /// A thread that busy-waits for events watches this word.
  alignas(platform::cache_line) platform::Atomic<std::uint32_t> bell;
};

/// A listener, or one end of a connection. Closing it destroys it.
struct Socket : std::enable_shared_from_this<Socket> {
  // A listener's.
  platform::Endpoint endpoint;
  std::list<std::shared_ptr<Socket>> backlog;

  // A connection's.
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
  /// It is in its watchlist's `changed`.
  bool listed = false;
};

/// The machine's descriptors, and the packets on their way between sockets.
///
/// Every packet takes the same time, so they arrive in the order in which they were sent. Nothing
/// happens at that moment: each system call begins by delivering those that are due, and a thread
/// that waits for one is told when to look.
class Wires {
 public:
  explicit Wires(Simulation& machine) : machine_(machine) {}

  /// Begins a system call that takes `cost`.
  void enter(Tick cost);
  /// Lets the others catch up with the caller, and delivers what has arrived by then.
  void catch_up();
  /// Ends a system call: the caller pays for the threads that it has woken.
  void leave();

  /// Returns its descriptor.
  int open(std::shared_ptr<Socket> socket);
  Socket& operator[](int descriptor) const { return *open_.at(descriptor); }
  std::shared_ptr<Socket> release(int descriptor);

  /// `effect` happens to the socket one latency from now, unless it is gone by then.
  void transmit(const std::weak_ptr<Socket>& to, std::function<void(Socket&)> effect);
  /// Something has happened to the socket just now.
  void announce(Socket& socket);
  /// When the watchlist will have something to report, as far as is known.
  Tick next_event(const Watchlist& list) const;
  /// Has the watchlist's thread, if it has one, look at `when`.
  void alert(Watchlist& list, Tick when);

  std::map<std::uint16_t, std::weak_ptr<Socket>> listeners;

 private:
  struct Packet {
    Tick arrival;
    std::weak_ptr<Socket> to;
    std::function<void(Socket&)> effect;
  };

  Simulation& machine_;
  std::vector<std::shared_ptr<Socket>> open_;  // By descriptor; null for a free one.
  std::vector<int> free_;
  std::deque<Packet> packets_;
  int unpaid_wakes_ = 0;
};

}  // namespace gmplab::sim
