#include "diagnostics/invariants.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "scheduler/polling.hpp"
#include "scheduler/queues.hpp"
#include "scheduler/timers.hpp"

namespace gmplab::core {
namespace {

using Finding = std::optional<std::string>;

constexpr AtRest at_rest;

/// What the Ms and Ps are really doing. The counts that the protocol uses are not trusted.
struct Census {
  PSet idle;
  PSet spinning;
  /// Retired or parked.
  PSet absent;
};

Finding take_census(const Scheduler& s, Census& census) {
  PSet held;
  for (const auto& m : s.threads.ms(at_rest)) {
    const P* p = m->real_p();
    if (p == nullptr) continue;
    if (held[p->id]) return fmt::format("P {} has two Ms", p->id);
    held.set(p->id);
    census.spinning[p->id] = m->spinning;
  }
  for (const Assignment& waiting : s.threads.waiting(at_rest)) held.set(waiting.p->id);
  for (const Assignment& stopped : s.world_stop.stopped(at_rest)) {
    if (held[stopped.p->id])
      return fmt::format("P {} is stopped, but an M holds it", stopped.p->id);
    held.set(stopped.p->id);
  }
  for (const P* p : s.idle.ps(at_rest)) census.idle.set(p->id);

  for (const auto& p : s.ps) {
    const bool in_call = p->state.peek() == P::State::in_call;
    census.absent[p->id] = p->id >= s.procs() || p->state.peek() == P::State::parked;
    const int owners = std::ranges::count(
        std::array<bool, 4>{held[p->id], census.idle[p->id], census.absent[p->id], in_call}, true);
    if (owners == 0) return fmt::format("P {} is lost: it is not idle, and no M holds it", p->id);
    if (owners > 1) return fmt::format("P {} has two owners", p->id);
  }
  return std::nullopt;
}

Finding check_queue(const Scheduler& s, const Census& census, const PSet& reachers,
                    const std::string& queue) {
  if ((reachers & ~census.idle & ~census.absent).none()) {
    return fmt::format("a G is stranded in {}: every P that reaches it is idle or parked", queue);
  }
  const bool excused = s.wake_declined.peek() || !s.threads.waiting(at_rest).empty();
  if (!excused && (reachers & census.idle).any() && (reachers & census.spinning).none()) {
    return fmt::format("a wake-up is lost: a G waits in {}, a P is idle, and none spins", queue);
  }
  return std::nullopt;
}

Finding check_timers(Scheduler& s, const Census& census) {
  const Time earliest = next_timer(s).when;
  const bool attended = census.spinning.any() || s.watcher.wakes_at(at_rest) <= earliest;
  if (attended || census.idle.none() || !s.threads.waiting(at_rest).empty()) return std::nullopt;
  return "a wake-up is lost: a P is idle, and no M will be awake for the next timer";
}

Finding check_network(const Scheduler& s, const Census& census) {
  const bool all_idle = static_cast<int>((census.idle | census.absent).count()) == s.most_procs;
  if (!all_idle || s.watcher.m(at_rest) != nullptr || !waits_for_network(s)) return std::nullopt;
  return "a wake-up is lost: Gs wait for the network, every P is idle, and no M polls";
}

}  // namespace

Finding broken_invariant(Scheduler& s) {
  if (s.run_is_over() || s.threads.ms(at_rest).empty()) return std::nullopt;
  Census census;
  if (Finding finding = take_census(s, census)) return finding;
  if (s.world_stop.in_progress(at_rest)) return std::nullopt;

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
  if (Finding finding = check_network(s, census)) return finding;
  return check_timers(s, census);
}

}  // namespace gmplab::core
