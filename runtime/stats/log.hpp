#pragma once

#include <gmplab/platform/stamp.hpp>
#include <span>

#include "stats/observer.hpp"

namespace gmplab::core {

/// One actor's end of the trace. While nobody listens, an event costs one test of a pointer.
class Log {
 public:
  Log(Observer& observer, Track track)
      : observer_(observer.tape || observer.missed ? &observer : nullptr), track_(track) {}

  bool on() const { return __builtin_expect(observer_ != nullptr, 0); }
  [[gnu::always_inline]] void note(const Event& event) {
    if (wants(event)) [[unlikely]] {
      note(event, platform::stamp());
    }
  }
  /// For a caller that knows the time.
  [[gnu::always_inline]] void note(const Event& event, Time now) {
    if (wants(event)) [[unlikely]] {
      // Field by field, or the compiler would build the caller's event before the test.
      add({event.kind, event.detail, event.p, event.number, track_, event.g, now});
    }
  }

  std::uint64_t refused() const { return refused_; }

 private:
  [[gnu::always_inline]] bool wants(const Event& event) const {
    return on() && observer_->wants(event);
  }
  void add(const Event& event);

  Observer* observer_;
  Track track_;
  std::span<Event> room_;
  std::uint64_t refused_ = 0;
};

}  // namespace gmplab::core
