#pragma once

#include <gmplab/platform/atomic.hpp>
#include <gmplab/platform/stamp.hpp>
#include <span>

#include "stats/observer.hpp"

namespace gmplab::core {

/// One actor's end of the trace. While nobody listens, an event costs one test of a pointer.
class Log {
 public:
  Log(Observer& observer, Track track);

  bool on() const { return __builtin_expect(observer_ != nullptr, 0); }
  /// Unless the caller knows the time, the log reads the clock.
  [[gnu::always_inline]] void note(const Event& event, Time now = never) {
    const platform::Unmetered watching;
    // Field by field, or the compiler would build the caller's event before the test.
    if (on()) add({event.kind, event.detail}, event.p, event.number, event.g, now);
  }

  std::uint64_t refused() const { return refused_; }

 private:
  /// As one argument, so that all of them fit in registers.
  struct What {
    Event::Kind kind;
    std::uint8_t detail;
  };

  void add(What what, int p, int number, std::uint64_t g, Time now);

  Observer* observer_;
  Track track_;
  std::span<Event> room_;
  std::uint64_t refused_ = 0;
};

}  // namespace gmplab::core
