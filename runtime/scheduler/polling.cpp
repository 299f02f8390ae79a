#include "scheduler/polling.hpp"

#include <algorithm>

#include "scheduler/queues.hpp"
#include "scheduler/threads.hpp"
#include "scheduler/wake.hpp"

namespace gmplab::core {

Network& install(Scheduler& s, std::unique_ptr<Network> candidate) {
  if (s.network.install(std::move(candidate))) {
    s.poller_turns.note_attended(Clock::now());
    // A watcher that is asleep on its bell has to move to the poller.
    if (const HeldIdleLock held(s.idle_lock); M* watcher = s.watcher.m(held)) {
      ring(*watcher, M::look_again);
    }
    s.sysmon.wake();
  }
  return *s.network.get();
}

bool waits_for_network(const Scheduler& s) {
  const Network* network = s.network.get();
  return network != nullptr && network->has_waiters();
}

bool poll_network(P& p) {
  Scheduler& s = p.scheduler;
  if (!waits_for_network(s) || !s.poller_turns.begin_poll()) return false;
  p.counters.add(Counter::polls);
  s.network.get()->poll(p.polled);
  s.poller_turns.end_poll();
  return !p.polled.empty();
}

G* take_polled(P& p, Counter found) {
  G* first = p.polled.front();
  const bool runs =
      p.scheduler.policies.queue->runs_polled(p.view(Counter::hook_queue_runs_polled), *first);
  if (runs) p.polled.erase(p.polled.begin());
  queue_polled(p);
  return runs ? wake_to_run_now(p, found, first) : nullptr;
}

G* take_over_polled(M& m) {
  P& p = *m.p;
  p.polled.swap(m.self.polled);
  m.woken_for_work = false;
  return take_polled(p, Counter::found_blocking_poll);
}

void relay_poller(P& p) {
  Scheduler& s = p.scheduler;
  if (s.settings.poll_relay && waits_for_network(s)) wake_spinner(p, s.everyone());
}

void wait_as_watcher(M& m, Time deadline) {
  Scheduler& s = m.self.scheduler;
  Network* network = s.network.get();
  if (network == nullptr) return platform::futex_wait(m.bell, 0, deadline);
  if (!s.poller_turns.begin_wait()) {
    // The previous watcher has been dismissed, and is about to leave the poller.
    const Time soon = Clock::now() + s.settings.sysmon_sleep;
    return platform::futex_wait(m.bell, 0, std::min(deadline, soon));
  }
  // The previous watcher may have taken an interrupt that was meant for this M. But the bell is
  // always rung before the interrupt is sent, so it tells of one.
  if (m.bell.load() == 0) {
    m.self.counters.add(Counter::blocking_polls);
    network->wait(deadline, m.self.polled);
  }
  s.poller_turns.end_wait();
}

void queue_polled(Actor& actor) {
  for (G* g : actor.polled) make_runnable(actor, *g, policy::Reason::polled);
  actor.polled.clear();
}

Time next_sysmon_poll(const Scheduler& s, Time now) {
  return s.poller_turns.last_attended(now) + s.settings.poll_period;
}

void poll_if_neglected(Actor& sysmon, Time now) {
  Scheduler& s = sysmon.scheduler;
  Network* network = s.network.get();
  if (network == nullptr || now < next_sysmon_poll(s, now)) return;
  s.poller_turns.note_attended(now);
  if (!network->has_waiters()) return;
  sysmon.counters.add(Counter::sysmon_polls);
  network->poll(sysmon.polled);
  queue_polled(sysmon);
}

}  // namespace gmplab::core
