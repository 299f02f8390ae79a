#include "scheduler/invariants.hpp"

#include <fmt/format.h>

#include "scheduler/queues.hpp"
#include "timers/timers.hpp"

namespace gmplab::core {
namespace {

using Finding = std::optional<std::string>;

/// What the Ms and Ps are really doing. The counts that the protocol uses are not trusted.
struct Census {
  PSet idle;
  PSet spinning;
};

Finding take_census(const Scheduler& s, Census& census) {
  PSet held;
  for (const auto& m : s.idle.all_ms) {
    if (m->p == nullptr) continue;
    if (held[m->p->id]) return fmt::format("P {} has two Ms", m->p->id);
    held.set(m->p->id);
    census.spinning[m->p->id] = m->spinning;
  }
  for (const Assignment& waiting : s.idle.waiting) held.set(waiting.p->id);
  for (const P* p : s.idle.ps) census.idle.set(p->id);

  for (const auto& p : s.ps) {
    const bool in_call = p->state.peek() == P::State::in_call;
    const int owners = (held[p->id] ? 1 : 0) + (census.idle[p->id] ? 1 : 0) + (in_call ? 1 : 0);
    if (owners == 0) return fmt::format("P {} is lost: it is not idle, and no M holds it", p->id);
    if (owners > 1) return fmt::format("P {} has two owners", p->id);
  }
  return std::nullopt;
}

Finding check_queue(const Scheduler& s, const Census& census, const PSet& reachers,
                    const std::string& queue) {
  if ((reachers & ~census.idle).none()) {
    return fmt::format("a G is stranded in {}: every P that reaches it is idle", queue);
  }
  const bool excused = s.wake_declined.peek() || !s.idle.waiting.empty();
  if (!excused && (reachers & census.idle).any() && (reachers & census.spinning).none()) {
    return fmt::format("a wake-up is lost: a G waits in {}, a P is idle, and none spins", queue);
  }
  return std::nullopt;
}

Finding check_timers(Scheduler& s, const Census& census) {
  const Time earliest = next_timer(s).when;
  const bool attended = census.spinning.any() || s.idle.watch_until.peek() <= earliest;
  if (attended || census.idle.none() || !s.idle.waiting.empty()) return std::nullopt;
  return "a wake-up is lost: a P is idle, and no M will be awake for the next timer";
}

}  // namespace

Finding broken_invariant(Scheduler& s) {
  if (s.stopping() || s.idle.all_ms.empty()) return std::nullopt;
  Census census;
  if (Finding finding = take_census(s, census)) return finding;

  for (std::size_t i = 0; i < s.shared.size(); ++i) {
    if (s.shared[i]->size() == 0) continue;
    const PSet& reachers = s.shared[i]->audience->widest().members;
    if (Finding finding = check_queue(s, census, reachers, fmt::format("shared queue {}", i))) {
      return finding;
    }
  }
  for (const auto& p : s.ps) {
    if (queued(*p) == 0) continue;
    const std::string queue = fmt::format("the queues of P {}", p->id);
    if (Finding finding = check_queue(s, census, PSet().set(p->id), queue)) return finding;
    if (p->audience == nullptr || !has_stealable(*p)) continue;
    if (Finding finding = check_queue(s, census, p->audience->widest().members, queue)) {
      return finding;
    }
  }
  return check_timers(s, census);
}

}  // namespace gmplab::core
