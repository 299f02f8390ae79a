#include "scheduler/dispatcher.hpp"

#include <algorithm>

#include "scheduler/failure.hpp"
#include "scheduler/parked_ps.hpp"
#include "scheduler/ticks.hpp"

namespace gmplab::core {
namespace {

/// How long it spins on once every P is idle. Work that comes sooner pays for no wake-up of it.
constexpr Duration linger = std::chrono::milliseconds(10);

/// The CPU that would be next in a compact placement, unless a P is pinned to it.
int spare_cpu(const Scheduler& s) {
  std::vector<int> cpus = s.topology.compact_order(s.config.cpus);
  if (std::ssize(cpus) <= s.most_procs) return none;
  std::ranges::rotate(cpus, cpus.begin() + s.most_procs);
  const auto is_pinned_to = [&](int cpu) {
    return std::ranges::count(s.bindings, CpuSet{cpu}) > 0;
  };
  return *std::ranges::find_if_not(cpus, is_pinned_to);
}

DispatcherSeat find_seat(Scheduler& s) {
  if (const int cpu = spare_cpu(s); cpu != none) return {.cpu = cpu};
  P& last = *s.ps.back();
  if (s.most_procs > std::ssize(s.config.cpus)) return {};
  // A P that is retired for now is parked when the run grows.
  const bool is_retired = last.id >= s.procs();
  if (!is_retired && !park(s.dispatcher_actor, last, HeldServiceLock(s.service_lock))) return {};
  return {.cpu = last.cpu.peek(), .p = last.id};
}

/// Sleeps for as long as every P is idle or parked.
void doze(Scheduler& s) {
  while (true) {
    const std::uint32_t wakes = s.dispatcher.wakes();
    {
      const HeldIdleLock held(s.idle_lock);
      if (s.run_is_over() || !s.every_p_rests()) return;
      s.dispatcher.set_dozing(true, held);
    }
    s.dispatcher.sleep(wakes, never);
  }
}

void dispatch(Scheduler& s) try {
  Actor& actor = s.dispatcher_actor;
  const detail::InCompany for_all_its_ticks;
  Time now = Clock::now();
  Time next_look = now + linger;
  bool rested_at_last_look = false;
  for (Ticks ticks(actor, Duration(0), now); !s.run_is_over(); ticks.make_due(now)) {
    if (now >= next_look) {
      const bool rests = s.every_p_rests();
      if (std::exchange(rested_at_last_look, rests) && rests) doze(s);
      next_look = Clock::now() + linger;
    }
    platform::take_throttled_time();  // It has no P, so none is to be charged.
    platform::wait_until(std::min(ticks.next(), next_look), /*own_cpu=*/true);
    now = Clock::now();
  }
  actor.counters.add(Counter::dispatcher_cpu_ns, platform::thread_cpu_time().count());
} catch (...) {
  fail_with_exception();
}

}  // namespace

void Dispatcher::start(Scheduler& s) {
  if (!s.policies.wants_dispatcher) return;
  DispatcherSeat& seat = s.dispatcher_seat;
  seat = find_seat(s);
  if (seat.cpu == none || thread_.start([&s] { dispatch(s); }, {seat.cpu})) return;
  if (seat.p != none) grant(s.dispatcher_actor, *s.ps[seat.p], HeldServiceLock(s.service_lock));
  seat = {};
}

}  // namespace gmplab::core
