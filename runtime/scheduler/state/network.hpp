#pragma once

#include <gmplab/time.hpp>
#include <vector>

namespace gmplab::core {

struct G;

/// The network poller, as the scheduler sees it. A run has none until its first socket or pipe.
class Network {
 public:
  virtual ~Network() = default;

  /// Whether some G is parked on a descriptor. A G is counted before it parks, and until it is
  /// handed to whoever readies it.
  virtual bool has_waiters() const = 0;

  // These two add the parked Gs whose descriptors are ready to `ready`. The caller makes them
  // runnable. Any thread may call them, with no lock held.

  /// Does not wait, and leaves an interrupt pending.
  virtual void poll(std::vector<G*>& ready) = 0;
  /// Waits for a descriptor, an interrupt or `deadline`, and may return early. One thread at a
  /// time.
  virtual void wait(Time deadline, std::vector<G*>& ready) = 0;
  /// Ends the present `wait`, or else the next.
  virtual void interrupt() = 0;
};

}  // namespace gmplab::core
