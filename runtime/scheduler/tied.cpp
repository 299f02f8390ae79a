#include "scheduler/tied.hpp"

#include <fmt/format.h>

#include <gmplab/errno.hpp>
#include <stdexcept>

#include "scheduler/checkpoint.hpp"
#include "scheduler/dispatch.hpp"
#include "scheduler/handoff.hpp"
#include "scheduler/idle.hpp"
#include "scheduler/queues.hpp"
#include "scheduler/solo.hpp"
#include "scheduler/threads.hpp"

namespace gmplab {
namespace core {
namespace {

enum class Outcome : std::uint8_t { kept_p, granted, run_is_over };

/// Sleeps until the claim on the calling M is settled, and sets it to `none`.
Outcome settle_claim(M& m) {
  while (true) {
    std::uint32_t claim = m.claim.load();
    const std::uint32_t stands_at = claim & ~Claim::asked;
    if (stands_at == Claim::none || stands_at == Claim::granted) {
      if (!m.claim.compare_exchange_strong(claim, Claim::none)) continue;
      return stands_at == Claim::none ? Outcome::kept_p : Outcome::granted;
    }
    if (claim == Claim::over || (claim == Claim::waits && m.self.scheduler.run_is_over())) {
      return Outcome::run_is_over;
    }
    if (claim != Claim::loose) {
      platform::futex_wait(m.claim, claim);
    } else if (m.claim.compare_exchange_strong(claim, Claim::waits)) {
      m.p = nullptr;
      make_runnable(m.self, *m.g, policy::Reason::returned);
    }
  }
}

/// A G from the next slot carries on its waker's time slice. But sysmon loses sight of a slice
/// while a P changes hands, so two Gs that wake each other could keep that P for ever.
void empty_next_slot(P& p) {
  if (G* next = take_next_slot(p)) make_runnable(p, *next, policy::Reason::evicted);
}

}  // namespace

void pass_p(M& m, M& tied) {
  P& p = *m.p;
  p.counters.add(Counter::thread_switches);
  tied.assignment = {.p = &p};
  p.holder.store(&tied);
  m.last_p = std::exchange(m.p, nullptr);
  m.is_on_former_cpus = p.scheduler.bindings.size() > 1;
  m.woken_for_work = false;
  m.self.log.note({.kind = Event::Kind::left});
  move_thread_to_p(m.self, tied);

  std::uint32_t claim = tied.claim.load();
  while (claim != Claim::over && !tied.claim.compare_exchange_strong(claim, Claim::granted)) {
  }
  platform::futex_wake(tied.claim);
}

void expect_p(M& m) { m.claim.store(Claim::waits); }

bool sleep_until_granted(M& m) {
  if (P* p = m.p) {
    empty_next_slot(*p);
    p->state.store(P::State::searching, std::memory_order_relaxed);
    m.last_p = std::exchange(m.p, nullptr);
    m.self.log.note({.kind = Event::Kind::left});
    hand_off(m.self, *p);
  }
  leave_company(m);
  if (settle_claim(m) == Outcome::run_is_over) return false;
  platform::take_throttled_time();  // It had no P then, so this one is not to be charged.
  acquire(m, *m.assignment.p);
  return true;
}

void unlock_thread(M& m, G& g) {
  m.thread_locks = 0;
  g.is_tied = false;
  m.self.scheduler.ties.remove();
}

void release_tied_ms(Scheduler& s) {
  const HeldIdleLock held(s.idle_lock);
  for (const auto& m : s.threads.ms(held)) {
    std::uint32_t claim = m->claim.load();
    while ((claim & (Claim::held | Claim::loose | Claim::waits)) != 0) {
      if (!m->claim.compare_exchange_strong(claim, Claim::over)) continue;
      platform::futex_wake(m->claim);
      break;
    }
  }
}

}  // namespace core

[[gnu::noinline]] void detail::ThreadStatus::answer_claim() noexcept {
  auto& m = static_cast<core::M&>(*this);
  const int error = errno;
  const core::Outcome outcome = core::settle_claim(m);
  if (outcome == core::Outcome::run_is_over) {
    m.p = nullptr;
    depart(m, {core::Departure::Kind::abandon});
  }
  if (outcome == core::Outcome::granted) {
    const int kept_tally = m.tally;
    core::P& p = *m.assignment.p;
    core::Ties& ties = p.scheduler.ties;
    acquire(m, p);
    m.tally = p.tally = ties.return_tally(kept_tally, p.tally);
    ties.remove_displaced();
    m.g->frame->is_displaced = false;
    m.g->is_tied = m.thread_locks > 0;
  }
  errno = error;
}

void lock_os_thread() {
  core::M& m = core::running_m("gmplab::lock_os_thread");
  const detail::RuntimeCall call(&m);
  core::Scheduler& s = m.self.scheduler;
  if (m.thread_locks == 0 && !s.ties.try_add()) {
    throw std::runtime_error(fmt::format(
        "lock_os_thread would leave fewer threads than Ps; raise handoff.max_threads from {}",
        s.policies.handoff->max_threads()));
  }
  ++m.thread_locks;
  m.g->is_tied = true;
  m.g->frame->tied_m = &m;
}

void unlock_os_thread() {
  core::M& m = core::running_m("gmplab::unlock_os_thread");
  const detail::RuntimeCall call(&m);
  if (m.thread_locks > 0 && --m.thread_locks == 0) unlock_thread(m, *m.g);
}

}  // namespace gmplab
