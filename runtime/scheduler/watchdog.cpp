#include "scheduler/watchdog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "scheduler/gate.hpp"
#include "scheduler/queues.hpp"
#include "scheduler/services.hpp"
#include "scheduler/threads.hpp"
#include "stacks/overflow_trap.hpp"
#include "timers/timers.hpp"

namespace gmplab::core {
namespace {

/// A stall takes this many looks in a row, so that a process that was suspended does not have one.
constexpr int looks_per_stall = 10;
constexpr Duration longest_gap = std::chrono::minutes(1);
constexpr std::size_t most_listed = 100;

const char* waiting_for(detail::WaitReason reason) {
  switch (reason) {
    case detail::WaitReason::send:
      return "to send on a channel";
    case detail::WaitReason::receive:
      return "to receive from a channel";
    case detail::WaitReason::wait_group:
      return "for a WaitGroup";
    case detail::WaitReason::mutex:
      return "for a Mutex";
    case detail::WaitReason::select:
      return "in a select";
    case detail::WaitReason::rw_mutex:
      return "for an RWMutex";
    case detail::WaitReason::cond:
      return "for a Cond";
    case detail::WaitReason::once:
      return "for a Once";
    case detail::WaitReason::semaphore:
      return "for a Semaphore";
    case detail::WaitReason::join:
      return "to join a G";
    case detail::WaitReason::io:
      return "for a socket or pipe";
    case detail::WaitReason::collector:
      return "for the collector";
    case detail::WaitReason::sleep:
    case detail::WaitReason::timer:
      break;
  }
  return "for a time that never comes";
}

// These are the process's last words, about threads that have stood still for a long time.
[[gnu::no_sanitize("thread")]] std::string describe_stuck_gs(const Scheduler& s) {
  std::string text;
  std::size_t listed = 0;
  for (const auto& m : s.idle.all_ms) {
    if (m->g == nullptr || ++listed > most_listed) continue;
    const std::uint64_t id = m->g->id;
    const Site site = {m->g->file, m->g->line};
    text += fmt::format("\n  G {} (spawned at {}:{}) ", id, site.file, site.line);
    text += m->p == nullptr ? "is in a blocking call"
                            : fmt::format("holds P {} and does not reach a checkpoint", m->p->id);
  }
  if (listed > most_listed) text += fmt::format("\n  and {} more", listed - most_listed);
  return text;
}

}  // namespace

void Watchdog::look(Time now) {
  if (now < next_look_) return;
  std::uint64_t pulse = 0;
  for (const auto& p : s_.ps) pulse += p->tick.load() + p->calls.load();
  if (std::exchange(pulse_, pulse) != pulse) {
    idle_since_ = hopeless_since_ = never;
    silent_looks_ = 0;
  }

  const Duration gap = s_.tuning.stall_after / looks_per_stall;
  if (s_.everyone().idle.load() != s_.active()) {
    idle_since_ = hopeless_since_ = never;
    if (now >= next_ping_) {
      look_for_stall();
      next_ping_ = now + gap;
    }
    next_look_ = now + std::min(gap, s_.tuning.deadlock_after);
    return;
  }
  silent_looks_ = 0;
  idle_since_ = std::min(idle_since_, now);
  // The longer a run has been idle for a reason, the less often it is worth a look.
  next_look_ = look_for_deadlock(now)
                   ? hopeless_since_ + s_.tuning.deadlock_after
                   : now + std::max(std::min(gap, s_.tuning.deadlock_after),
                                    std::min((now - idle_since_) / 2, longest_gap));
}

/// True if only a foreign thread that has not declared itself could still wake a G.
bool Watchdog::look_for_deadlock(Time now) {
  IdleHold held(s_.idle_lock);
  const Idle& idle = s_.idle;
  const auto asleep = std::ssize(idle.ms) + (idle.watcher != nullptr ? 1 : 0);
  const bool hopeless = std::ssize(idle.ps) == s_.active() && asleep == idle.threads &&
                        idle.outside_threads == 0 && !kept_alive() && !waits_for_network(s_) &&
                        next_timer(s_).when == never;
  hopeless_since_ = hopeless ? std::min(hopeless_since_, now) : never;
  if (hopeless && now - hopeless_since_ >= s_.tuning.deadlock_after && !s_.stopping()) {
    s_.outcome.deadlocked = true;
    stop_run(s_, held);
  }
  return hopeless;
}

void Watchdog::look_for_stall() {
  if (ping_busy_ps()) silent_looks_ = 0;
  // Other Ps may go on for ever without taking the Gs that wait behind a stuck one.
  for (const auto& p : s_.ps) {
    if (neglected_looks_[p->id] < looks_per_stall) continue;
    stall(fmt::format("Gs are waiting, but P {} has not run one for {} (stall.after)", p->id,
                      to_string(s_.tuning.stall_after)));
  }
  if (silent_looks_++ == 0) cpu_when_silent_ = platform::process_cpu_time();
  if (silent_looks_ <= looks_per_stall) return;

  const std::string how_long = to_string(s_.tuning.stall_after);
  if (work_waits()) {
    stall(fmt::format("Gs are waiting, but no P has run one for {} (stall.after)", how_long));
  }
  const auto is_running = [](const auto& p) { return p->state.load() == P::State::running; };
  if (std::none_of(s_.ps.begin(), s_.ps.end(), is_running)) return;

  constexpr int idle_share = 20;
  if (platform::process_cpu_time() - cpu_when_silent_ < s_.tuning.stall_after / idle_share) {
    stall(
        fmt::format("a G has blocked its thread for {} (stall.after) outside gmplab::blocking, "
                    "perhaps on a std::mutex",
                    how_long));
  }
  // It keeps nobody waiting and may yet finish.
  if (silent_looks_ == looks_per_stall + 1) {
    fmt::print(stderr, "gmplab: a G has computed for {} without a checkpoint\n", how_long);
  }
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
  const std::lock_guard held(s_.idle_lock);
  return !s_.idle.waiting.empty() || next_timer(s_).when < Clock::now() ||
         std::any_of(s_.shared.begin(), s_.shared.end(), [](auto& q) { return q->size() > 0; }) ||
         std::any_of(s_.ps.begin(), s_.ps.end(), [](auto& p) { return queued(*p) > 0; });
}

void Watchdog::await_zero(const int& count, const char* stuck) {
  for (int looks = 0; looks < looks_per_stall;) {
    const Time deadline = Clock::now() + s_.tuning.stall_after / looks_per_stall;
    const std::uint32_t bell = s_.sysmon.bell.load();
    if (const std::lock_guard held(s_.idle_lock); count == 0) return;
    platform::futex_wait(s_.sysmon.bell, bell, deadline);
    if (Clock::now() >= deadline) ++looks;
  }
  if (const std::lock_guard held(s_.idle_lock); count == 0) return;
  stall(fmt::format("the run is over, but {} has not stopped in {} (stall.after)", stuck,
                    to_string(s_.tuning.stall_after)));
}

void Watchdog::stall(const std::string& cause) const {
  report_any_overrun();
  std::string report = "stall: " + cause + describe_stuck_gs(s_);
  if (s_.sysmon.start_failed.peek()) report += "\n  the machine refuses to start another thread";
  if (on_stall_) {
    on_stall_(report);
  } else {
    fmt::print(stderr, "gmplab: {}\n", report);
  }
  std::fflush(nullptr);
  std::_Exit(1);
}

std::string describe_deadlock(const Scheduler& s) {
  std::vector<const G*> left;
  s.gs.for_each_live([&](const G& g) {
    if (!g.rests()) left.push_back(&g);
  });
  std::sort(left.begin(), left.end(), [](const G* a, const G* b) { return a->id < b->id; });

  std::string text = "deadlock: every G is parked, and nothing can wake one";
  for (std::size_t i = 0; i < std::min(left.size(), most_listed); ++i) {
    const G& g = *left[i];
    text += fmt::format("\n  G {} (spawned at {}:{}) ", g.id, g.file, g.line);
    text += g.state == G::State::waiting ? fmt::format("waits {}", waiting_for(g.waits_for))
                                         : "is runnable, but no P will find it";
  }
  if (left.size() > most_listed) text += fmt::format("\n  and {} more", left.size() - most_listed);
  return text;
}

}  // namespace gmplab::core
