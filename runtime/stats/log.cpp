#include "stats/log.hpp"

namespace gmplab::core {

Log::Log(Observer& observer, Track track)
    : observer_(observer.tape || observer.missed ? &observer : nullptr), track_(track) {}

void Log::add(What what, int p, int number, std::uint64_t g, Time now) {
  Event event{what.kind, what.detail, p, number, track_, g, now};
  if (!observer_->wants(event)) return;
  if (now == never) event.time = platform::stamp();
  if (observer_->missed) observer_->missed->see(event);
  if (!observer_->tape) return;
  if (room_.empty()) room_ = observer_->tape->cut(event.time);
  if (room_.empty()) {
    ++refused_;
    return;
  }
  room_.front() = event;
  room_ = room_.subspan(1);
}

}  // namespace gmplab::core
