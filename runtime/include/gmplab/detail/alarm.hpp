#pragma once

#include <gmplab/detail/operation.hpp>
#include <gmplab/time.hpp>
#include <optional>

namespace gmplab::detail {

/// What the copies of a `ChanTimer` or a `Ticker` share. Nothing runs on its behalf: a receiver
/// compares `due` with the clock, and parks until then if it is early. So an alarm takes a place
/// in a timer heap only while a G waits for it, and holds no value that a reset could leave behind.
struct Alarm : Selectable {
  Alarm(Time due, Duration period) : due(due), period(period) {}

  /// Returns whether there was still a time to deliver.
  bool set(Time new_due, Duration new_period);

  Time due;
  /// Zero if it goes off once.
  Duration period;
  WaitList receivers;
};

class ReceiveTime : public Operation {
 public:
  explicit ReceiveTime(const Shared<Alarm>& alarm) : Operation(alarm), alarm_(*alarm) {}

  bool attempt(Candidate*& partner) override;
  WaitList* prepare(Candidate& receiver) override;
  Time due() const override { return alarm_.due; }

  template <class Handler>
  void conclude(Handler& handler) const {
    handler(received_);
  }
  Time received() const { return received_; }

 private:
  Alarm& alarm_;
  Time received_;
};

/// The receiving side of a `ChanTimer` or a `Ticker`.
class TimeSource {
 public:
  /// Waits for it to go off, and returns the time for which that was set.
  Time recv() const;
  /// Empty if that would have to wait.
  std::optional<Time> try_recv() const;

 protected:
  TimeSource(Time due, Duration period) : state_(Shared<Alarm>::make(due, period)) {}

  bool set(Time due, Duration period) const { return state_->set(due, period); }

 private:
  friend SharedState;

  Shared<Alarm> state_;
};

}  // namespace gmplab::detail
