#include "scheduler/queues.hpp"

#include <algorithm>

#include "scheduler/checkpoint.hpp"
#include "scheduler/failure.hpp"
#include "scheduler/idle.hpp"
#include "scheduler/threads.hpp"
#include "scheduler/wake.hpp"

namespace gmplab::core {
namespace {

using policy::Place;
using policy::Reason;

/// How many Gs ahead the reader of a batch prefetches. A core can wait for about this many cache
/// misses at once.
constexpr std::size_t lead = 6;

LockedQueue& shared_queue(Scheduler& s, int index) {
  if (index < 0 || index >= s.layout.shared_queues) {
    fail(s, policy::Kind::queue, "named shared queue {}, but it has {}", index,
         s.layout.shared_queues);
  }
  return *s.shared[index];
}

/// Call this before the Gs enter the queue, since another M may take and run them at once.
void log_queued(Actor& actor, Event::Kind where, int index, std::span<policy::G* const> gs) {
  if (!actor.log.on()) return;
  const Time now = platform::stamp();
  for (const policy::G* g : gs) actor.log.note({.kind = where, .number = index, .g = g->id}, now);
}

void log_queued(Actor& actor, Event::Kind where, int index, const G& g) {
  if (actor.log.on()) actor.log.note({.kind = where, .number = index, .g = g.id});
}

void mark_runnable(Actor& actor, G& g, Reason reason) {
  g.state = G::State::runnable;
  if (reason == Reason::evicted) return;  // It was runnable already.
  if (actor.log.on()) {
    actor.log.note(
        {.kind = Event::Kind::readied, .detail = static_cast<std::uint8_t>(reason), .g = g.id});
  }
  if (actor.delay_sampler.pick() > 0) [[unlikely]] {
    g.runnable_since.store(Clock::now(), std::memory_order_relaxed);
  }
}

void push_shared(Actor& actor, int index, std::span<policy::G* const> gs, Reason reason) {
  LockedQueue& queue = shared_queue(actor.scheduler, index);
  log_queued(actor, Event::Kind::queued_shared, index, gs);
  for (std::size_t i = 0; i < gs.size(); ++i) {
    gs[i]->link = i + 1 < gs.size() ? gs[i + 1] : nullptr;
    static_cast<G*>(gs[i])->follower =
        i + lead < gs.size() ? static_cast<G*>(gs[i + lead]) : nullptr;
  }
  if (policy::ConcurrentQueue* concurrent = queue.concurrent()) [[unlikely]] {
    concurrent->push_linked(gs);
    solo_fence();
  } else {
    const std::lock_guard held(queue.lock);
    queue.push_linked(gs);
    queue.publish();
    balance_free_gs(actor, queue);
  }
  announce_after_update(actor, *queue.audience, reason);
}

[[gnu::noinline]] void push_overflow(Actor& actor, std::span<policy::G* const> gs, Reason reason) {
  push_shared(actor,
              actor.scheduler.policies.queue->overflow_queue(
                  actor.view(Counter::hook_queue_overflow_queue)),
              gs, reason);
}

/// Moves the older half of a full local queue to a shared one, so that the next pushes need no
/// lock. True if `g`, which did not fit, went with them.
bool overflow(P& p, policy::G* g, Reason reason) {
  p.in_transit.resize(p.local->size() / 2);
  const int taken = p.local->steal(p.in_transit);
  if (taken == 0) return false;
  p.in_transit.resize(taken);
  const bool goes_too = !p.scheduler.layout.keeps_new_on_overflow;
  if (goes_too) p.in_transit.push_back(g);
  p.counters.add(Counter::overflows);
  push_overflow(p, p.in_transit, reason);
  return goes_too;
}

[[gnu::noinline]] void push_to_full_queue(P& p, policy::G* g, Reason reason) {
  while (!overflow(p, g, reason) && !p.local->push_one(*g)) continue;
}

void push_local(P& p, policy::G* g, Reason reason) {
  if (!p.local->push_one(*g)) [[unlikely]] {
    push_to_full_queue(p, g, reason);
  }
  if (p.audience != nullptr) announce(p, *p.audience, reason);
}

void push_next_slot(P& p, G& g, Reason reason) {
  log_queued(p, Event::Kind::queued_at_p, p.id, g);
  if (G* displaced = p.next.exchange(&g, std::memory_order_acq_rel)) {
    push_local(p, displaced, reason);
  } else if (p.audience != nullptr && p.scheduler.next_slot_is_stealable) {
    announce_after_update(p, *p.audience, reason);
  }
}

[[gnu::noinline]] void push_inbox(Actor& actor, int id, G& g, Reason reason) {
  Scheduler& s = actor.scheduler;
  if (id < 0 || id >= s.most_procs) {
    fail(s, policy::Kind::queue, "named P {}, but the run has {} Ps", id, s.most_procs);
  }
  // The Gs of a retired or parked P go to one that is in service.
  for (int present = id;; present = (present < s.procs() ? present + 1 : present) % s.procs()) {
    P& target = *s.ps[present];
    std::unique_lock held(target.inbox.lock);
    if (target.inbox.closed) continue;
    log_queued(actor, Event::Kind::queued_at_p, target.id, g);
    const bool is_first = target.inbox.held_size() == 0;
    target.inbox.push(g);
    target.inbox.publish();
    held.unlock();
    actor.counters.add(Counter::inbox_pushes);
    return announce_to(actor, target, is_first, reason);
  }
}

/// Go 1.0's way: if a P is idle, the first G of the queue goes straight to an M woken for it. No
/// `announce` is needed, because an M looks at this queue under the same lock as it goes idle.
[[gnu::noinline]] void push_and_assign(Actor& actor, G& g) {
  Scheduler& s = actor.scheduler;
  if (!s.layout.lock_covers_idle_lists) {
    fail(s, policy::Kind::queue, "assigns a G to a woken M, so its lock must cover the idle lists");
  }
  LockedQueue& queue = *s.shared.front();
  log_queued(actor, Event::Kind::queued_shared, 0, g);
  HeldIdleLock held(s.idle_lock);
  queue.push(g);
  balance_free_gs(actor, queue);
  if (P* p = take_idle_to_wake(actor, s.everyone(), held)) {
    start_m(actor, {.p = p, .g = &queue.pop()}, std::move(held));
  } else {
    queue.publish();
  }
}

/// For any place but the caller's own queues.
[[gnu::noinline, gnu::flatten]] void push_far(Actor& actor, G& g, Place place, Reason reason) {
  policy::G* const one = &g;
  switch (place.kind) {
    case Place::Kind::shared:
      return push_shared(actor, place.index, {&one, 1}, reason);
    case Place::Kind::inbox:
      return push_inbox(actor, place.index, g, reason);
    case Place::Kind::woken_m:
      return push_and_assign(actor, g);
    default:
      return push_overflow(actor, {&one, 1}, reason);  // The caller has no P.
  }
}

void push(Actor& actor, G& g, Place place, Reason reason) {
  P* const p = actor.p;
  if (p != nullptr && place.kind == Place::Kind::next) return push_next_slot(*p, g, reason);
  if (p == nullptr || place.kind != Place::Kind::local) [[unlikely]] {
    return push_far(actor, g, place, reason);
  }
  log_queued(*p, Event::Kind::queued_at_p, p->id, g);
  push_local(*p, &g, reason);
}

[[gnu::noinline]] void stop_for_placed_g(Actor& actor, int id) {
  Scheduler& s = actor.scheduler;
  if (id < 0 || id >= s.most_procs) {
    fail(s, policy::Kind::queue, "asked P {} to stop, but the run has {} Ps", id, s.most_procs);
  }
  ask_to_stop(actor, *s.ps[id]);
}

/// Gs that have run before did so on any core. The misses on their stacks can overlap here, and
/// would come one after another as each is dispatched.
void prefetch_stacks(std::span<policy::G* const> gs) {
  for (const policy::G* each : gs) {
    if (const G& g = *static_cast<const G*>(each); g.frame != nullptr) g.frame->prefetch();
  }
  for (const policy::G* each : gs) {
    const G& g = *static_cast<const G*>(each);
    if (g.frame != nullptr && !g.is_tied) g.frame->prefetch_registers();
  }
}

/// The rest of a batch goes to the P's local queue.
void keep_rest_of_batch(P& p) {
  if (p.in_transit.empty()) return;
  if (!detail::is_soloist()) prefetch_stacks(p.in_transit);
  keep_locally(p, p.in_transit);
  // An M that was about to park may have missed these Gs on their way from one queue to the other.
  if (p.audience != nullptr) announce(p, *p.audience, Reason::moved);
}

int batch_size(P& p, int queued) {
  const int wanted = p.scheduler.policies.queue->batch(p.view(Counter::hook_queue_batch), queued);
  return std::clamp(wanted, 1, queued);
}

[[gnu::noinline]] G* take_concurrently(P& p, policy::ConcurrentQueue& queue, int queued,
                                       bool batch) {
  policy::G* const first = queue.try_pop();
  if (first == nullptr) return nullptr;
  p.in_transit.clear();
  for (int left = batch ? batch_size(p, queued) - 1 : 0; left > 0; --left) {
    policy::G* const g = queue.try_pop();
    if (g == nullptr) break;
    p.in_transit.push_back(g);
  }
  keep_rest_of_batch(p);
  return static_cast<G*>(first);
}

/// For a queue that had `queued` Gs a moment ago.
[[gnu::noinline]] G* take_seen(P& p, LockedQueue& queue, int queued, bool batch) {
  if (queue.concurrent() != nullptr)
    return take_concurrently(p, *queue.concurrent(), queued, batch);
  std::unique_lock held(queue.lock);
  return queue.held_size() > 0 ? &take_shared(p, queue, batch, held) : nullptr;
}

}  // namespace

[[gnu::flatten]] Place make_runnable(Actor& actor, G& g, Reason reason) try {
  mark_runnable(actor, g, reason);

  const Place place =
      actor.scheduler.policies.queue->place(actor.view(Counter::hook_queue_place), g, reason);
  push(actor, g, place, reason);
  if (place.p_to_stop != none) [[unlikely]] {
    stop_for_placed_g(actor, place.p_to_stop);
  }
  return place;
} catch (...) {
  fail_with_exception();  // The caller may be a G, which could catch it and go on without `g`.
}

void put_moved(Actor& actor, G& g, Place place) {
  push(actor, g, place, Reason::moved);
  if (place.p_to_stop != none) stop_for_placed_g(actor, place.p_to_stop);
}

G* wake_to_run_now(P& p, Counter found, G* g) {
  if (g == nullptr) return nullptr;
  p.counters.add(found);
  mark_runnable(p, *g, Reason::woken);
  return g;
}

[[gnu::noinline]] void resume_first(P& p, G& g) {
  // The policy places the G that is in the slot now, since some policies never use the local queue.
  if (G* displaced = take_next_slot(p)) make_runnable(p, *displaced, Reason::evicted);
  mark_runnable(p, g, Reason::preempted);
  push_next_slot(p, g, Reason::preempted);
}

G* take_next_slot(P& p) {
  G* g = p.next.load(std::memory_order_relaxed);
  if (g == nullptr) return nullptr;
  return p.next.compare_exchange_strong(g, nullptr, std::memory_order_acquire) ? g : nullptr;
}

G* take_shared(P& p, int index, bool batch) {
  LockedQueue& queue = shared_queue(p.scheduler, index);
  const int queued = queue.size();
  return queued > 0 ? take_seen(p, queue, queued, batch) : nullptr;
}

[[gnu::noinline]] G& take_shared(P& p, LockedQueue& queue, bool batch,
                                 std::unique_lock<detail::Lock>& held) {
  const int count = batch && !queue.throttles() ? batch_size(p, queue.held_size()) : 1;
  G& first = queue.pop();
  p.in_transit.resize(count - 1);
  for (policy::G*& slot : p.in_transit) {
    G& g = queue.pop();
    if (g.follower != nullptr) g.follower->prefetch();
    slot = &g;
  }
  queue.publish();
  balance_free_gs(p, queue);
  held.unlock();
  keep_rest_of_batch(p);
  return first;
}

[[gnu::noinline]] void move_inbox(P& p) {
  const std::lock_guard held(p.inbox.lock);
  // The inbox shrinks only after the local queue has grown, so readers that look at the inbox first
  // never miss a G.
  while (p.inbox.held_size() > 0) {
    G& g = p.inbox.pop();
    if (!p.local->push_one(g)) {
      p.inbox.put_back(g);
      break;
    }
  }
  p.inbox.publish();
}

void keep_locally(P& p, std::span<policy::G* const> gs) {
  log_queued(p, Event::Kind::queued_at_p, p.id, gs);
  const std::size_t kept = p.local->push(gs);
  if (kept == gs.size()) return;
  p.counters.add(Counter::overflows);
  push_overflow(p, gs.subspan(kept), Reason::moved);
}

std::vector<policy::G*> take_queued_gs(P& p) {
  std::vector<policy::G*> gs;
  if (G* next = take_next_slot(p)) gs.push_back(next);
  while (policy::G* g = p.local->pop()) gs.push_back(g);
  return gs;
}

void move_gs_to_overflow_queue(P& p) {
  drain_inbox(p);
  const std::vector<policy::G*> gs = take_queued_gs(p);
  if (!gs.empty()) push_overflow(p, gs, Reason::moved);
}

void balance_free_gs(Actor& actor, const LockedQueue& queue) {
  Scheduler& s = actor.scheduler;
  if (s.layout.lock_covers_free_list && &queue == s.shared.front().get())
    s.gs.balance(actor.free_gs);
}

policy::G* take_one_from(P& p) {
  policy::G* g = nullptr;
  if (p.local->stealable() > 0 && p.local->steal({&g, 1}) == 1) return g;
  return take_one_from(p.inbox);
}

policy::G* take_one_from(LockedQueue& queue) {
  if (queue.size() == 0) return nullptr;
  if (queue.concurrent() != nullptr) return queue.concurrent()->try_pop();
  const std::lock_guard held(queue.lock);
  if (queue.held_size() == 0) return nullptr;
  G& g = queue.pop();
  queue.publish();
  return &g;
}

std::vector<policy::G*> close_inbox(P& p) {
  std::vector<policy::G*> gs;
  const std::lock_guard held(p.inbox.lock);
  p.inbox.closed = true;
  while (p.inbox.held_size() > 0) gs.push_back(&p.inbox.pop());
  p.inbox.publish();
  return gs;
}

void open_inbox(P& p) {
  const std::lock_guard held(p.inbox.lock);
  p.inbox.closed = false;
}

void open_throttled_queues(Scheduler& s) {
  for (const auto& queue : s.shared) {
    if (!queue->throttles()) continue;
    const std::lock_guard held(queue->lock);
    queue->publish();
  }
}

int queued(const P& p) {
  const int in_inbox = p.inbox.size();
  const int in_next_slot = p.next.load(std::memory_order_acquire) != nullptr ? 1 : 0;
  return in_inbox + in_next_slot + p.local->size();
}

int backlog(const P& p) {
  const P::State state = p.state.load(std::memory_order_relaxed);
  const bool has_g = state == P::State::running || state == P::State::in_call;
  return queued(p) + (has_g ? 1 : 0);
}

bool has_work(const P& p) {
  const auto waits_for_p = [&](int index) {
    const LockedQueue& queue = *p.scheduler.shared[index];
    return queue.audience->members[p.id] && queue.size() > 0;
  };
  return queued(p) > 0 || std::any_of(p.shared_queues.begin(), p.shared_queues.end(), waits_for_p);
}

bool has_stealable(const P& p) {
  if (p.inbox.size() > 0) return true;
  if (p.scheduler.next_slot_is_stealable && p.next.load() != nullptr) return true;
  return p.local->stealable() > 0;
}

}  // namespace gmplab::core
