#pragma once

// Steps 3 and 5 of the search: taking a G from the queues that the queue policy names.

#include <algorithm>

#include "scheduler/failure.hpp"
#include "scheduler/queues.hpp"

namespace gmplab::core {

/// Counts where `g` was found, unless it is null.
inline Found counted(P& p, Counter where, policy::G* g) {
  if (g != nullptr) p.counters.add(where);
  return {static_cast<G*>(g), where == Counter::found_next};
}

inline Found take_overdue(P& p) {
  const int queue =
      p.scheduler.policies.queue->overdue(p.view(Counter::hook_queue_overdue), p.tick.peek());
  if (queue == none) [[likely]] {
    return {};
  }
  return counted(p, Counter::found_overdue, take_shared(p, queue, /*batch=*/false));
}

inline Found take_from(P& p, policy::Place source) {
  switch (source.kind) {
    case policy::Place::Kind::next:
      return counted(p, Counter::found_next, take_next_slot(p));
    case policy::Place::Kind::local:
      return counted(p, Counter::found_local, p.local->pop());
    case policy::Place::Kind::shared:
      return counted(p, Counter::found_shared, take_shared(p, source.index, /*batch=*/true));
    default:
      fail(p.scheduler, policy::Kind::queue,
           "has a source other than the next slot, the local queue and shared queues");
  }
}

[[gnu::noinline]] inline Found take_from_unusual(P& p, std::span<const policy::Place> sources) {
  using policy::Place;
  // The P's own queues are tried even if the policy leaves them out, because the core puts Gs
  // there too: a G that was stopped with the world, and the rest of a batch.
  const auto left_out = [&](Place::Kind kind) {
    return std::ranges::find(sources, kind, &Place::kind) == sources.end();
  };
  if (p.next.peek() != nullptr && left_out(Place::Kind::next)) {
    if (const Found found = take_from(p, Place::next())) return found;
  }
  for (const Place source : sources) {
    if (const Found found = take_from(p, source)) return found;
  }
  return left_out(Place::Kind::local) ? take_from(p, Place::local()) : Found{};
}

inline Found take_from_sources(P& p) {
  using policy::Place;
  const std::span<const Place> sources =
      p.scheduler.policies.queue->sources(p.view(Counter::hook_queue_sources));
  // Nearly every policy has Go's sources, which are quicker without a loop.
  if (sources.data() == policy::usual_sources.data() &&
      sources.size() == policy::usual_sources.size()) [[likely]] {
    if (const Found found = take_from(p, Place::next())) return found;
    if (const Found found = take_from(p, Place::local())) return found;
    return take_from(p, Place::shared());
  }

  return take_from_unusual(p, sources);
}

}  // namespace gmplab::core
