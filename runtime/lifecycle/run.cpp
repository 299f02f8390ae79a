// A run from start to end. The thread that calls `run` serves as sysmon meanwhile.

#include <gmplab/detail/value_move.hpp>
#include <gmplab/run.hpp>
#include <memory>
#include <optional>
#include <stdexcept>

#include "diagnostics/invariants.hpp"
#include "diagnostics/reports.hpp"
#include "diagnostics/schedtrace.hpp"
#include "diagnostics/watchdog.hpp"
#include "lifecycle/gather_stats.hpp"
#include "lifecycle/resize.hpp"
#include "lifecycle/trace_writer.hpp"
#include "scheduler/dispatcher.hpp"
#include "scheduler/failure.hpp"
#include "scheduler/gate.hpp"
#include "scheduler/idle.hpp"
#include "scheduler/parked_ps.hpp"
#include "scheduler/queues.hpp"
#include "scheduler/spawn.hpp"
#include "scheduler/sysmon.hpp"
#include "scheduler/threads.hpp"
#include "scheduler/tied.hpp"
#include "stacks/overflow_trap.hpp"

namespace gmplab {
namespace core {
namespace {

constexpr Duration stack_trim_period = std::chrono::seconds(1);

/// A process has one run at a time, so that foreign threads and the overflow trap can find it.
class OnlyRun {
 public:
  OnlyRun() {
    if (taken.exchange(true)) throw std::logic_error("gmplab::run is already in progress");
  }
  OnlyRun(const OnlyRun&) = delete;
  OnlyRun& operator=(const OnlyRun&) = delete;
  ~OnlyRun() { taken.store(false); }

 private:
  alignas(platform::cache_line) static inline platform::Atomic<bool> taken{false};
};

std::optional<StackOwner> running_g() {
  const auto* m = static_cast<const M*>(
      static_cast<const detail::ThreadStatus*>(detail::ValueMove::real_thread_word()));
  if (m == nullptr) return std::nullopt;
  const G* g = m->left != nullptr ? m->left->owner : m->g;
  if (g == nullptr) return std::nullopt;
  return StackOwner{g->id, g->site(), g->frame->stack};
}

/// The body of the first G. The run is measured from its start to its return.
void run_root(Scheduler& s, const std::function<void()>& root, Stats& stats) {
  const Duration cpu_before = platform::process_cpu_time();
  const Time start = Clock::now();
  s.observer.window.open(start);
  root();
  const Time end = Clock::now();
  s.observer.window.close(end);
  stats.wall = end - start;
  stats.cpu = platform::process_cpu_time() - cpu_before;
  const detail::RuntimeCall call;
  stop_run(s, HeldIdleLock(s.idle_lock));
}

void start(Scheduler& s, Dispatcher& dispatcher, G& root) {
  count_serving(s);
  for (int id = s.procs() - 1; id >= 0; --id) put_idle(*s.ps[id], HeldIdleLock(AtRest()));
  for (int id = s.procs(); id < s.most_procs; ++id) retire(*s.ps[id]);
  platform::bind(s.config.cpus);  // Sysmon is part of the run. The machine restores the binding.
  if (s.config.settings.text("threads.start") == "warm") start_idle_ms(s);
  dispatcher.start(s);
  open_gate(s);
  make_runnable(s.sysmon_actor, root, policy::Reason::submitted);
}

/// Returns when the run is over.
void serve_as_sysmon(Scheduler& s, Watchdog& watchdog) try {
  Time now = Clock::now();
  Time next_trim = now + stack_trim_period;
  Sysmon sysmon(s, now);
  SchedTrace schedtrace(s, now);
  while (sysmon.sleep(now, std::min(watchdog.next_look(), schedtrace.next_line()))) {
    now = Clock::now();
    platform::take_throttled_time();  // Sysmon has no P, so none that it takes is to be charged.
    sysmon.act(now);
    schedtrace.print_if_due(now);
    watchdog.look(now);
    if (now >= next_trim) {
      s.stacks.trim();
      next_trim = now + stack_trim_period;
    }
  }
} catch (...) {
  fail_with_exception();
}

/// Counts the Gs that have not exited. Those that have run are not unwound, and the functions of
/// the others are destroyed.
std::uint64_t abandon_gs(Scheduler& s) {
  std::uint64_t count = 0;
  s.gs.for_each_live([&](G& g) {
    if (!g.rests()) ++count;
    if (g.frame == nullptr) return g.function.discard();
    g.frame->context.abandon(std::as_bytes(std::span(&g.function, 1)));
  });
  return count;
}

Stats run_to_end(Scheduler& s, Watchdog& watchdog, const std::function<void()>& root, Site site) {
  Stats stats;
  TraceWriter trace(s);
  const OverflowTrap trap(s.stacks, running_g);
  const platform::Metered from_here_on;
  const auto body = [&] { run_root(s, root, stats); };
  Dispatcher dispatcher;
  start(s, dispatcher,
        create_g(s.sysmon_actor, nullptr, detail::ClosureSource::of(body), nullptr, site));
  serve_as_sysmon(s, watchdog);

  const platform::Unmetered ending;
  release_tied_ms(s);
  dispatcher.join();
  watchdog.await_end_of_threads();
  stats.peak_memory = platform::peak_resident_memory();
  close_gate();
  for (const auto& m : s.threads.ms(AtRest())) m->thread.join();
  s.outside_threads.join_all(AtRest());

  if (watchdog.found_deadlock()) {
    s.error.offer(std::make_exception_ptr(Deadlock(describe_deadlock(s))));
  }
  gather_stats(s, stats);
  stats.counters["abandoned"] = abandon_gs(s);
  trace.write(stats);
  s.error.rethrow_if_any();
  return stats;
}

}  // namespace
}  // namespace core

Stats run(const Config& config, std::function<void()> root, Site site) {
  const core::OnlyRun only;
  const core::ResolvedConfig resolved(config);
  // These two are made on the machine, whose clock they read.
  std::unique_ptr<core::Scheduler> scheduler;
  std::unique_ptr<core::Watchdog> watchdog;
  Stats stats;

  platform::Machine::Program program;
  program.main = [&] {
    // Setting up depends on the host, and on which policies are linked in.
    const platform::Unmetered setting_up;
    scheduler = std::make_unique<core::Scheduler>(resolved);
    watchdog = std::make_unique<core::Watchdog>(*scheduler, config.on_stall);
    stats = core::run_to_end(*scheduler, *watchdog, root, site);
  };
  program.stalled = [&](const std::string& cause) { watchdog->stall(cause); };
  if (resolved.settings.boolean("verify")) {
    program.at_rest = [&] {
      if (const auto broken = broken_invariant(*scheduler)) watchdog->stall(*broken);
    };
  }
  resolved.machine->execute(resolved.settings, resolved.seed, program);
  core::add_machine_report(stats, *resolved.machine);
  return stats;
}

Resolved resolve(const Config& config) {
  const core::ResolvedConfig resolved(config);
  // Building the policies lets each of them refuse its settings.
  const core::Mix policies(resolved.settings, resolved.most_procs, resolved.machine->topology(),
                           resolved.cpus);
  return {resolved.procs, resolved.settings};
}

}  // namespace gmplab
