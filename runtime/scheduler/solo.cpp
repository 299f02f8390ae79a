#include "scheduler/solo.hpp"

#include <gmplab/detail/solo.hpp>
#include <gmplab/detail/value_move.hpp>
#include <limits>

#include "scheduler/await.hpp"
#include "scheduler/scheduler.hpp"

namespace gmplab {

constinit detail::Solo detail::solo;

namespace core {
namespace {

using detail::Solo;
using detail::solo;

/// The wait is also over once another thread has ended the solo.
void await_end_of_update() {
  while (!await_briefly(solo.is_updating) && solo.soloist.load() == Solo::ending) continue;
}

/// Several threads may do this at once, and each takes all the steps itself.
void end_solo_of_another(std::uintptr_t soloist) {
  while (!solo.soloist.compare_exchange_strong(soloist, Solo::ending)) {
    if (soloist == Solo::nobody) return;
  }
  while (!platform::fence_other_threads()) continue;  // The kernel can be short of memory.
  await_end_of_update();
  std::uintptr_t ending = Solo::ending;
  solo.soloist.compare_exchange_strong(ending, Solo::nobody);
}

/// This counts and then looks for a soloist, and `try_to_begin_solo` does the reverse.
void join_company() {
  solo.company.fetch_add(1);
  const std::uintptr_t soloist = solo.soloist.load();
  if (soloist != Solo::nobody) end_solo_of_another(soloist);
}

/// An M that is moving a channel's value looks like a foreign thread. It is in the company already,
/// since it has taken the channel's lock.
bool is_hidden_m() { return detail::ValueMove::real_thread_word() != nullptr; }

void end_solo_of(const M* m) {
  std::uintptr_t self = detail::as_soloist(m);
  if (solo.soloist.peek() == self) solo.soloist.compare_exchange_strong(self, Solo::nobody);
}

void try_to_begin_solo(M& m) {
  if (m.p == nullptr || solo.company.load() != 1) return;
  std::uintptr_t nobody = Solo::nobody;
  if (!solo.soloist.compare_exchange_strong(nobody, detail::as_soloist(&m))) return;
  // A thread with a claim on it may be held still at any instruction, so it must not be the one
  // that others wait for. Sysmon is in the company while it makes a claim.
  if (solo.company.load() != 1 || m.claim.load() != Claim::none) return end_solo_of(&m);
  m.self.counters.add(Counter::solos);
}

}  // namespace

void leave_company(M& m) {
  if (!std::exchange(m.is_in_company, false)) return;
  m.updates_before_solo = 0;
  end_solo_of(&m);
  solo.company.fetch_sub(1);
}

void end_own_solo() { end_solo_of(current_m()); }

}  // namespace core

[[gnu::noinline]] void detail::join_or_begin_solo(ThreadStatus* thread) noexcept {
  if (thread == nullptr) {
    if (platform::thread_slots.company_visits++ == 0 && !core::is_hidden_m()) core::join_company();
    return;
  }
  auto& m = static_cast<core::M&>(*thread);
  const core::Scheduler& s = m.self.scheduler;
  const int after = s.can_fence_other_threads ? s.settings.solo_after : 0;
  m.updates_before_solo = after != 0 ? after : std::numeric_limits<int>::max();
  if (!std::exchange(m.is_in_company, true)) return core::join_company();
  if (after != 0) core::try_to_begin_solo(m);
}

[[gnu::noinline]] void detail::end_visit_to_company() noexcept {
  if (--platform::thread_slots.company_visits == 0 && !core::is_hidden_m())
    solo.company.fetch_sub(1);
}

// An M stays in the company until it sleeps.

detail::InCompany::InCompany() {
  core::M* const m = core::current_m();
  if (m == nullptr || !m->is_in_company) join_or_begin_solo(m);
}

detail::InCompany::~InCompany() {
  if (core::current_m() == nullptr) end_visit_to_company();
}

}  // namespace gmplab
