#include "stats/log.hpp"

namespace gmplab::core {

void Log::add(const Event& event) {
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
