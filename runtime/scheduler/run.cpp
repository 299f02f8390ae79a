// A run from start to end. The calling thread serves as sysmon.

#include <gmplab/detail/value_move.hpp>
#include <gmplab/run.hpp>
#include <optional>
#include <stdexcept>

#include "scheduler/gate.hpp"
#include "scheduler/idle.hpp"
#include "scheduler/invariants.hpp"
#include "scheduler/queues.hpp"
#include "scheduler/resize.hpp"
#include "scheduler/spawn.hpp"
#include "scheduler/sysmon.hpp"
#include "scheduler/threads.hpp"
#include "stacks/overflow_trap.hpp"
#include "stats/collect.hpp"
#include "trace/writer.hpp"

namespace gmplab {
namespace core {
namespace {

/// Foreign threads and the overflow trap find the run without being told which.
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
  const auto* m = static_cast<const M*>(detail::ValueMove::real_thread_word());
  if (m == nullptr || m->g == nullptr) return std::nullopt;
  return StackOwner{m->g->id, m->g->site(), m->g->frame->stack};
}

void run_root(Scheduler& s, const std::function<void()>& root) {
  const Duration cpu_before = platform::process_cpu_time();
  const Time start = Clock::now();
  s.observer.window.open(start);
  root();
  const Time end = Clock::now();
  s.observer.window.close(end);
  s.outcome.wall = end - start;
  s.outcome.cpu = platform::process_cpu_time() - cpu_before;
  IdleHold held(s.idle_lock);
  stop_run(s, held);
}

/// Gs that have run are not unwound. The functions of those that have not are destroyed.
std::uint64_t abandon_gs(Scheduler& s) {
  std::uint64_t count = 0;
  s.gs.for_each_live([&](G& g) {
    if (!g.rests()) ++count;
    if (g.frame == nullptr) return g.function.discard();
    g.frame->context.abandon(std::as_bytes(std::span(&g.function, 1)));
  });
  return count;
}

Stats conduct(const Plan& plan, const Config& config, const std::function<void()>& root, Site site,
              std::optional<Scheduler>& slot, std::optional<Watchdog>& watchdog) {
  Scheduler& s = slot.emplace(plan);
  TraceWriter trace(s);
  watchdog.emplace(s, config.on_stall);
  const OverflowTrap trap(s.stacks, running_g);
  const auto body = [&] { run_root(s, root); };
  G& first = create_g(s.sysmon_actor, detail::ClosureSource::of(body), nullptr, site);
  for (int id = s.active() - 1; id >= 0; --id) put_idle(*s.ps[id]);
  for (int id = s.active(); id < s.procs; ++id) retire(*s.ps[id]);

  platform::bind(plan.cpus);  // Sysmon is part of the run. The machine restores the binding.
  open_gate(s);
  make_runnable(s.sysmon_actor, first, policy::Reason::submitted);
  run_sysmon(s, *watchdog);

  watchdog->await_zero(s.idle.threads, "a G");
  watchdog->await_zero(s.idle.outside_threads, "an OutsideThread");
  s.outcome.peak_memory = platform::peak_resident_memory();
  close_gate();
  for (const auto& m : s.idle.all_ms) m->thread.join();
  for (OutsideThread* outside : s.outcome.outside) outside->join();

  if (s.outcome.deadlocked)
    s.outcome.error = std::make_exception_ptr(Deadlock(describe_deadlock(s)));
  Stats stats = collect(s);
  stats.counters["abandoned"] = abandon_gs(s);
  trace.write(stats);
  if (s.outcome.error) std::rethrow_exception(s.outcome.error);
  return stats;
}

}  // namespace
}  // namespace core

Stats run(const Config& config, std::function<void()> root, Site site) {
  const core::OnlyRun only;
  const core::Plan plan(config);
  std::optional<core::Scheduler> scheduler;
  std::optional<core::Watchdog> watchdog;
  Stats stats;

  platform::Machine::Program program;
  program.main = [&] { stats = core::conduct(plan, config, root, site, scheduler, watchdog); };
  program.stalled = [&](const std::string& cause) { watchdog->stall(cause); };
  if (plan.settings.boolean("verify")) {
    program.at_rest = [&] {
      if (const auto broken = broken_invariant(*scheduler)) watchdog->stall(*broken);
    };
  }
  plan.machine->execute(plan.settings, plan.seed, program);
  core::add_machine_report(stats, *plan.machine);
  return stats;
}

Resolved resolve(const Config& config) {
  const core::Plan plan(config);
  const core::Mix policies(plan.settings, plan.most_procs, plan.machine->topology(), plan.cpus);
  return {plan.procs, plan.settings};
}

}  // namespace gmplab
