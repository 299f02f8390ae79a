#include "diagnostics/watchdog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "diagnostics/reports.hpp"
#include "scheduler/gate.hpp"
#include "scheduler/polling.hpp"
#include "scheduler/queues.hpp"
#include "scheduler/threads.hpp"
#include "scheduler/timers.hpp"
#include "stacks/overflow_trap.hpp"

namespace gmplab::core {
namespace {

/// A stall is reported only after this many looks in a row, and not merely after some time, since
/// the whole process may have been suspended.
constexpr int looks_per_stall = 10;
constexpr Duration longest_gap = std::chrono::minutes(1);

}  // namespace

void Watchdog::look(Time now) {
  if (now < next_look_) return;
  std::uint64_t progress = 0;
  for (const auto& p : s_.ps) progress += p->tick.load() + p->calls.load();
  if (std::exchange(progress_, progress) != progress) {
    idle_since_ = hopeless_since_ = never;
    silent_looks_ = 0;
  }

  const Duration gap = s_.settings.stall_after / looks_per_stall;
  if (!s_.every_p_rests()) {
    idle_since_ = hopeless_since_ = never;
    if (now >= next_ping_) {
      look_for_stall();
      next_ping_ = now + gap;
    }
    next_look_ = now + std::min(gap, s_.settings.deadlock_after);
    return;
  }
  idle_since_ = std::min(idle_since_, now);
  // With every P idle, a G that has lost its P by force is asleep in a call that was not wrapped.
  if (s_.ties.displaced() > 0) {
    if (++silent_looks_ > looks_per_stall) stall_on_blocked_thread();
    next_look_ = now + gap;
    return;
  }
  silent_looks_ = 0;
  // A run may be idle because it waits for a timer or the network. The longer that lasts, the less
  // often the watchdog looks.
  next_look_ = look_for_deadlock(now)
                   ? hopeless_since_ + s_.settings.deadlock_after
                   : now + std::max(std::min(gap, s_.settings.deadlock_after),
                                    std::min((now - idle_since_) / 2, longest_gap));
}

/// True if only a foreign thread that has not declared itself could still wake a G.
bool Watchdog::look_for_deadlock(Time now) {
  HeldIdleLock held(s_.idle_lock);
  const auto has_parked_locked_g = [](const auto& m) { return m->claim.load() == Claim::waits; };
  const auto asleep = std::ssize(s_.idle.ms(held)) + (s_.watcher.m(held) != nullptr ? 1 : 0) +
                      std::ranges::count_if(s_.threads.ms(held), has_parked_locked_g);
  const bool hopeless = s_.every_p_rests() && s_.sysmon.wake_up_by() == never &&
                        asleep == s_.threads.running(held) && s_.outside_threads.running() == 0 &&
                        !kept_alive() && !waits_for_network(s_) && next_timer(s_).when == never;
  hopeless_since_ = hopeless ? std::min(hopeless_since_, now) : never;
  if (hopeless && now - hopeless_since_ >= s_.settings.deadlock_after && !s_.run_is_over()) {
    found_deadlock_ = true;
    stop_run(s_, std::move(held));
  }
  return hopeless;
}

void Watchdog::look_for_stall() {
  if (ping_busy_ps()) silent_looks_ = 0;
  // Other Ps may go on for ever without taking the Gs that wait behind a stuck one.
  for (const auto& p : s_.ps) {
    if (neglected_looks_[p->id] < looks_per_stall) continue;
    stall(fmt::format("Gs are waiting, but P {} has not run one for {} (stall.after)", p->id,
                      to_string(s_.settings.stall_after)));
  }
  if (silent_looks_++ == 0) cpu_when_silent_ = platform::process_cpu_time();
  if (silent_looks_ <= looks_per_stall) return;

  const std::string how_long = to_string(s_.settings.stall_after);
  if (work_waits()) {
    stall(fmt::format("Gs are waiting, but no P has run one for {} (stall.after)", how_long));
  }
  const auto is_running = [](const auto& p) { return p->state.load() == P::State::running; };
  if (std::none_of(s_.ps.begin(), s_.ps.end(), is_running)) return;

  constexpr int idle_share = 20;
  if (platform::process_cpu_time() - cpu_when_silent_ < s_.settings.stall_after / idle_share) {
    stall_on_blocked_thread();
  }
  // A G that computes keeps no other G waiting here, and may yet finish. So this is only a warning.
  if (silent_looks_ == looks_per_stall + 1) {
    fmt::print(stderr, "gmplab: a G has computed for {} without a checkpoint\n", how_long);
  }
}

void Watchdog::stall_on_blocked_thread() const {
  stall(
      fmt::format("a G has blocked its thread for {} (stall.after) outside gmplab::blocking, "
                  "perhaps on a std::mutex",
                  to_string(s_.settings.stall_after)));
}

/// True if a P has answered since the last call.
bool Watchdog::ping_busy_ps() {
  bool answered = false;
  for (const auto& p : s_.ps) {
    const P::State state = p->state.load();
    const bool busy =
        state == P::State::searching || state == P::State::running || state == P::State::in_call;
    const std::uint32_t signal = busy ? p->signal.fetch_or(P::ping) : p->signal.load();
    const bool silent = busy && pinged_[p->id] && (signal & P::ping) != 0;
    answered |= pinged_[p->id] && (signal & P::ping) == 0;
    neglected_looks_[p->id] = silent && queued(*p) > 0 ? neglected_looks_[p->id] + 1 : 0;
    pinged_[p->id] = busy;
  }
  return answered;
}

bool Watchdog::work_waits() const {
  const HeldIdleLock held(s_.idle_lock);
  return !s_.threads.waiting(held).empty() || next_timer(s_).when < Clock::now() ||
         std::any_of(s_.shared.begin(), s_.shared.end(), [](auto& q) { return q->size() > 0; }) ||
         std::any_of(s_.ps.begin(), s_.ps.end(), [](auto& p) { return queued(*p) > 0; });
}

void Watchdog::await_end_of_threads() {
  await_end_of("a G", [&] { return s_.threads.running(HeldIdleLock(s_.idle_lock)); });
  await_end_of("an OutsideThread", [&] { return s_.outside_threads.running(); });
}

template <class Count>
void Watchdog::await_end_of(const char* stuck, Count running) {
  for (int looks = 0; looks < looks_per_stall;) {
    const Time deadline = Clock::now() + s_.settings.stall_after / looks_per_stall;
    const std::uint32_t wakes = s_.sysmon.wakes();
    if (running() == 0) return;
    s_.sysmon.sleep(wakes, deadline);
    if (Clock::now() >= deadline) ++looks;
  }
  if (running() == 0) return;
  stall(fmt::format("the run is over, but {} has not stopped in {} (stall.after)", stuck,
                    to_string(s_.settings.stall_after)));
}

void Watchdog::stall(const std::string& cause) const {
  report_any_overrun();
  std::string report = "stall: " + cause + describe_stuck_gs(s_);
  if (s_.sysmon.thread_was_refused()) report += "\n  the machine refuses to start another thread";
  if (on_stall_) {
    on_stall_(report);
  } else {
    fmt::print(stderr, "gmplab: {}\n", report);
  }
  std::fflush(nullptr);
  std::_Exit(1);
}

}  // namespace gmplab::core
