#pragma once

#include <cstddef>
#include <deque>
#include <gmplab/net.hpp>
#include <gmplab/settings.hpp>
#include <vector>

#include "net/socket.hpp"
#include "scheduler/state/network.hpp"

namespace gmplab::core {

struct Scheduler;

/// A run's poller and all its sockets. Those still open when it is destroyed are closed.
class alignas(platform::cache_line) Netpoller final : public Network {
 public:
  /// Makes it on first use. Throws std::system_error.
  static Netpoller& of(Scheduler& s);

  /// Throws std::system_error.
  explicit Netpoller(const Settings& settings);

  bool has_waiters() const override { return waiters_.load() > 0; }
  void poll(std::vector<G*>& ready) override;
  void wait(Time deadline, std::vector<G*>& ready) override;
  void interrupt() override { poller_.interrupt(); }

  /// Takes the descriptor over, even if it fails.
  net::Result<detail::SocketHandle> adopt(int descriptor);
  /// Takes back a closed socket whose handle is gone.
  void recycle(Socket& socket);
  void count_waiters(int change) { waiters_.fetch_add(change); }
  bool waits_after_short_read() const { return waits_after_short_read_; }

 private:
  Socket& spare_socket();

  platform::Poller poller_;
  std::size_t batch_;
  bool waits_after_short_read_;
  alignas(platform::cache_line) platform::Atomic<int> waiters_{0};

  alignas(platform::cache_line) detail::Lock lock_{detail::Lock::Guards::program};
  std::deque<Socket> sockets_;
  std::vector<Socket*> spare_;
};

}  // namespace gmplab::core
