#include <algorithm>
#include <gmplab/policy/policy.hpp>
#include <stdexcept>

#include "scheduler/checkpoint.hpp"
#include "scheduler/queues.hpp"

namespace gmplab::policy {

using core::P;

namespace {

bool is_in_state(const core::Actor& caller, int p, P::State state) {
  return p != none && caller.scheduler.ps.at(p)->state.load() == state;
}

int cpu_of(const core::Actor& caller, int p) {
  return p != none ? caller.scheduler.ps.at(p)->cpu.load() : platform::current_cpu();
}

void require_waits(const core::Actor& caller) {
  if (caller.scheduler.policies.measures_waits) return;
  throw std::logic_error("View::oldest_wait needs a policy whose `measures_waits` returns true");
}

Duration time_since(Time then) {
  return then == never ? Duration(0) : std::max(Clock::now() - then, Duration(0));
}

}  // namespace

int View::procs() const { return caller_.scheduler.procs(); }
int View::idle_ps() const { return caller_.scheduler.everyone().idle.load(); }
int View::parked_ps() const {
  // While the number of Ps changes, the two may be out of step.
  return std::max(procs() - caller_.scheduler.everyone().serving.load(), 0);
}
int View::spinning_ms() const { return caller_.scheduler.everyone().spinning.load(); }

bool View::is_idle(int p) const { return is_in_state(caller_, p, P::State::idle); }
bool View::is_busy(int p) const { return is_in_state(caller_, p, P::State::running); }
bool View::is_parked(int p) const {
  return p != none && caller_.scheduler.ps.at(p)->is_asked_to_park();
}

int View::queued(int p) const { return p != none ? core::queued(*caller_.scheduler.ps.at(p)) : 0; }
int View::backlog(int p) const {
  return p != none ? core::backlog(*caller_.scheduler.ps.at(p)) : 0;
}
int View::queued_shared(int queue) const { return caller_.scheduler.shared.at(queue)->size(); }

bool View::has_work(int p) const {
  return p != none && core::has_work(*caller_.scheduler.ps.at(p));
}

Duration View::oldest_wait(int p) const {
  require_waits(caller_);
  if (p == none) return Duration(0);
  const P& its = *caller_.scheduler.ps.at(p);
  return time_since(std::min({its.inbox.oldest_since(), core::runnable_since(its.local->oldest()),
                              core::runnable_since(its.next.load(std::memory_order_acquire))}));
}

Duration View::oldest_wait_shared(int queue) const {
  require_waits(caller_);
  return time_since(caller_.scheduler.shared.at(queue)->oldest_since());
}

std::optional<RunningG> View::running(int p) const {
  if (!caller_.scheduler.policies.watches_running_gs) {
    throw std::logic_error("View::running needs a policy whose `watches_running_gs` returns true");
  }
  if (!is_busy(p)) return std::nullopt;
  const P& its = *caller_.scheduler.ps[p];
  RunningG seen = its.running.read();
  if (seen.turn == RunningG::Turn::going_on && is_asked_to_stop(its)) {
    seen.turn = RunningG::Turn::asked_to_stop;
  }
  return seen;
}

int View::first_not_idle(int p) const {
  const int first =
      caller_.p != nullptr ? caller_.p->skipped_victims.first_clear(std::max(p, 0)) : p;
  return first < caller_.scheduler.most_procs ? first : none;
}

int View::node_of(int p) const { return caller_.scheduler.node_of_cpu(cpu_of(caller_, p)); }

Distance View::distance_to(int p) const {
  const int here = caller_.p != nullptr ? caller_.p->cpu.peek() : platform::current_cpu();
  return caller_.scheduler.topology.distance(here, cpu_of(caller_, p));
}

double View::speed_of(int p) const {
  const Cpu* cpu = caller_.scheduler.topology.find(cpu_of(caller_, p));
  return cpu != nullptr ? cpu->speed : 1;
}

int View::node() const {
  return caller_.p != nullptr ? caller_.p->node
                              : caller_.scheduler.node_of_cpu(platform::current_cpu());
}

Random& View::random() const { return caller_.random; }

}  // namespace gmplab::policy
