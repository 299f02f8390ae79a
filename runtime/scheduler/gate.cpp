#include "scheduler/gate.hpp"

#include <fmt/format.h>

#include <mutex>
#include <stdexcept>

namespace gmplab {
namespace {

struct alignas(platform::cache_line) Gate {
  detail::Lock lock;
  core::Scheduler* scheduler = nullptr;
  /// Foreign threads inside a `Visit`.
  platform::Atomic<std::uint32_t> visitors{0};
  platform::Atomic<int> keep_alives{0};
};

constinit Gate gate;

}  // namespace

namespace core {

Caller::Caller() {
  M* m = current_m();
  holds_gate_ = m == nullptr;
  if (holds_gate_) {
    gate.lock.lock();
    actor_ = gate.scheduler != nullptr ? &gate.scheduler->gate_actor : nullptr;
  } else {
    actor_ = &m->actor();
  }
}

Caller::~Caller() {
  if (holds_gate_) gate.lock.unlock();
}

Scheduler& Caller::scheduler(const char* call) const {
  if (actor_ == nullptr) throw std::logic_error(fmt::format("{} needs a run in progress", call));
  return actor_->scheduler;
}

void open_gate(Scheduler& s) {
  const std::lock_guard held(gate.lock);
  gate.scheduler = &s;
}

void close_gate() {
  {
    const std::lock_guard held(gate.lock);
    gate.scheduler = nullptr;
    detail::runs_ended.fetch_add(1);
  }
  // A wait list remembers which run its Gs belong to, so a thread that comes later finds it empty.
  while (const std::uint32_t inside = gate.visitors.load()) {
    platform::spin_while(gate.visitors, inside);
  }
}

bool kept_alive() { return gate.keep_alives.load() > 0; }

}  // namespace core

constinit detail::RunCount detail::runs_ended;

void detail::Visit::begin() { gate.visitors.fetch_add(1); }
void detail::Visit::end() { gate.visitors.fetch_sub(1); }

KeepAlive::KeepAlive() { gate.keep_alives.fetch_add(1); }
KeepAlive::~KeepAlive() { gate.keep_alives.fetch_sub(1); }

}  // namespace gmplab
