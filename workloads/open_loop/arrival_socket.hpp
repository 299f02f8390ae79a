#pragma once

#include <array>
#include <gmplab/net.hpp>
#include <gmplab/outside.hpp>
#include <system_error>

namespace gmplab::workload {

/// A loopback connection on which the generator sends one byte for each arrival. A G thus learns of
/// it through the network poller, which is the only way into Go's scheduler from outside.
class ArrivalSocket {
 public:
  /// Only a G may make one. Throws std::system_error.
  ArrivalSocket();
  ArrivalSocket(const ArrivalSocket&) = delete;
  ArrivalSocket& operator=(const ArrivalSocket&) = delete;
  ~ArrivalSocket();

  // The generator's side. `send` waits for room, and returns false if the connection has failed.
  bool send(const OutsideThread& thread);
  void hang_up() const;

  /// The G's side. Returns once the generator has hung up, or the connection has failed.
  template <class OnArrival>
  void receive_all(OnArrival on_arrival) {
    std::array<char, 1024> bytes;
    while (true) {
      const auto [count, error] = receiving_.read(bytes);
      read_error_ = error;
      if (count == 0) return receiving_.close();
      for (std::size_t byte = 0; byte < count; ++byte) on_arrival();
    }
  }

  /// Call it when both sides are done. Throws std::system_error if either has failed.
  void check() const;

 private:
  net::Conn receiving_;
  int sending_ = -1;
  std::error_code read_error_;
  std::error_code send_error_;
};

}  // namespace gmplab::workload
