#include "platform/sim/simulation.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <gmplab/platform/sim.hpp>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "platform/linux/signal_stack.hpp"

namespace gmplab::sim {

Simulation::Simulation(const Topology& topology, const Settings& settings, std::uint64_t seed)
    : model(settings),
      layout(topology),
      chance(model, seed),
      caches(layout, model, chance),
      evictions(layout, model),
      regions(layout, model),
      stacks(layout, model),
      faults(layout, model),
      kernel(layout, model, agenda_) {
  if (present_here != nullptr) throw std::logic_error("a simulated run cannot start another");
  present_here = this;
  peak_resident_here = 0;
  has_store_buffers = model.tester.store_buffers;
}

Simulation::~Simulation() {
  present_here = nullptr;
  has_store_buffers = false;
}

[[gnu::always_inline]] inline void Simulation::hand_over(core::Context& from, core::Context& to) {
  const int own_errno = errno_;
  void* const own_word = running_word;
  void* const own_second_word = platform::second_thread_word;
  from.switch_to(to);
  running_word = own_word;
  platform::second_thread_word = own_second_word;
  errno_ = own_errno;
}

[[gnu::always_inline]] inline Fiber* Simulation::next_to_run() {
  for (Agenda::Event event{}; (event = agenda_.first()).time != no_tick;) {
    now_ = event.time;
    Fiber& thread = *threads_[event.thread];
    if (thread.state == Fiber::State::running) [[likely]] {
      threads_[agenda_.begin(event.thread)]->prefetch();
      lead_ = kernel.shares_core(thread.cpu) ? model.lead.shared_core : model.lead.own_core;
      return &thread;
    }
    run_kernel(thread);
  }
  return nullptr;
}

/// Handles the event of a thread that has no CPU: a slice ends, or the thread becomes runnable.
[[gnu::noinline]] void Simulation::run_kernel(Fiber& thread) {
  if (thread.state == Fiber::State::queued) return kernel.rotate(thread.cpu, now_);
  set_resting(thread, false);
  kernel.admit(thread, now_);
}

// The host's own stack runs only this loop. Threads switch to each other directly. They come here
// only when one ends, or when `Program::at_rest` or `Program::stalled` has to be called.
void Simulation::run(const Program& program) {
  const platform::SignalStack signal_stack;
  const platform::SignalStack::Use use(signal_stack);
  reports_rest_ = program.at_rest != nullptr;

  std::exception_ptr thrown;
  const auto body = [&] {
    try {
      program.main();
    } catch (...) {
      thrown = std::current_exception();
    }
  };
  std::vector<int> inside(layout.outside());
  std::iota(inside.begin(), inside.end(), 0);
  const Fiber& main = create(body, std::move(inside), now_);

  while (main.state != Fiber::State::ended) {
    if (!out_of_budget_.empty()) stall(program, out_of_budget_);
    if (awake_ == 0 && reports_rest_) program.at_rest();
    Fiber* next = next_to_run();
    if (next == nullptr) stall(program, "every thread is blocked, and none has a timeout");
    running_ = next;
    live_here = this;
    hand_over(host_, next->context);
    live_here = nullptr;
  }
  if (thrown) std::rethrow_exception(thrown);
}

void Simulation::stall(const Program& program, const std::string& reason) {
  if (program.stalled) program.stalled(reason);
  throw std::runtime_error("the simulated machine has stalled: " + reason);
}

[[gnu::noinline]] void Simulation::suspend() {
  Fiber& caller = *running_;
  if (caller.state != Fiber::State::queued) agenda_.set(caller.number, caller.clock);
  Fiber* const next = awake_ == 0 && reports_rest_ ? nullptr : next_to_run();
  if (next == &caller) return;
  if (next != nullptr) running_ = next;
  hand_over(caller.context, next != nullptr ? next->context : host_);
}

// The slow path of `enter`: checks the budgets of events, and injects the interleaving tester's
// delays. With the tester on, every call takes this path.
[[gnu::noinline]] void Simulation::intervene() {
  const std::uint64_t stuck_at = progress_at_ + model.budget.events_per_dispatch;
  if (events_ >= model.budget.events) {
    out_of_budget_ = fmt::format("the run has made {} platform calls (machine.budget.events)",
                                 model.budget.events);
  } else if (events_ >= stuck_at) {
    out_of_budget_ = fmt::format(
        "threads have made {} platform calls with no G dispatched and no work done "
        "(machine.budget.events_per_dispatch)",
        model.budget.events_per_dispatch);
  }
  if (!out_of_budget_.empty()) running_->context.switch_to(host_);

  if (!model.tester.random_interleaving && !model.tester.store_buffers) {
    intervene_at_ = std::min(model.budget.events, stuck_at);
    return;
  }
  spend(model.tester.random_interleaving ? chance.delay() : 0);
  if (!running_->buffer.empty() && chance.drains()) commit_oldest_store();
}

Fiber& Simulation::create(std::function<void()> body, std::vector<int> allowed, Tick when) {
  if (free_numbers_.empty()) {
    free_numbers_.push_back(threads_.size());
    threads_.emplace_back();
  }
  Fiber& thread = threads_[free_numbers_.back()].emplace();
  mprotect(thread.stack.bytes().data(), platform::page_size(), PROT_NONE);  // Its guard.
  thread.number = free_numbers_.back();
  free_numbers_.pop_back();
  thread.body = std::move(body);
  thread.allowed = std::move(allowed);
  thread.cpu = running_ != nullptr ? running_->cpu : 0;
  thread.clock = when;
  thread.timer_slack = model.kernel.timer_slack;
  thread.context.prepare(thread.usable_stack(), start, &thread);
  agenda_.reserve(thread.number);
  agenda_.set(thread.number, when);
  ++awake_;
  add_resident(model.kernel.thread_memory);
  return thread;
}

core::Context& Simulation::start(void* fiber) {
  Fiber& thread = *static_cast<Fiber*>(fiber);
  errno = 0;
  running_word = nullptr;
  platform::second_thread_word = nullptr;
  std::exchange(thread.body, nullptr)();

  Simulation& machine = *live_here;
  machine.enter();
  machine.drain();
  machine.spend(machine.model.kernel.call);
  if (thread.joiner != nullptr) machine.wake(*thread.joiner);
  machine.kernel.withdraw(thread, machine.now_);
  machine.set_resting(thread, true);
  machine.add_resident(-machine.model.kernel.thread_memory);
  thread.state = Fiber::State::ended;
  return machine.host_;
}

void Simulation::destroy(Fiber& thread) {
  free_numbers_.push_back(thread.number);
  threads_[thread.number].reset();
}

void Simulation::block(Tick until) {
  Fiber& caller = *running_;
  kernel.withdraw(caller, now_);
  set_resting(caller, true);
  caller.clock = std::max(until, now_);
  suspend();
}

void Simulation::wake(Fiber& thread, Tick delay) {
  if (thread.state != Fiber::State::blocked) return;
  set_resting(thread, false);
  thread.clock = std::min(thread.clock, now_ + delay + model.kernel.wake_latency);
  agenda_.set(thread.number, thread.clock);
}

void Simulation::watch(const void* word, Tick until, bool deadline) {
  Fiber& caller = *running_;
  Line& line = lines.open(lines.at(word));
  const Tick began = caller.clock;
  caller.watched = word;
  caller.next_watcher = std::exchange(line.watchers, &caller);
  caller.spinning = deadline;
  caller.clock = std::max(caller.clock, until);
  set_resting(caller, true);
  suspend();

  set_resting(caller, false);
  caller.spinning = false;
  caller.clock = std::max(caller.clock, began);  // It may have been ahead of the writer.
  if (std::exchange(caller.watched, nullptr) == nullptr) return;
  Fiber** link = &line.watchers;
  while (*link != &caller) link = &(*link)->next_watcher;
  *link = caller.next_watcher;
}

void Simulation::alert_watchers(Line& line) {
  for (Fiber* thread = std::exchange(line.watchers, nullptr); thread != nullptr;
       thread = thread->next_watcher) {
    thread->watched = nullptr;
    set_resting(*thread, false);
    if (thread->state == Fiber::State::queued) {
      thread->clock = thread->since;
    } else {
      thread->clock = now_;
      agenda_.set(thread->number, now_);
    }
  }
}

[[gnu::noinline]] void Simulation::write_shared_line(LineTable::Entry entry) {
  if (entry.adopt(running_->cpu)) return;
  Line& line = lines.open(entry);
  if (!caches.hits(line, running_->cpu, Access::write)) claim(line);
  publish(line);
  lines.close_if_quiet(entry);
}

void Simulation::claim(Line& line) {
  Fiber& caller = *running_;
  const Tick asked = caller.clock;
  // A store does wait for earlier writers, or a loop of stores could book the line far ahead.
  caller.clock = std::max(asked, line.free_at);
  const Tick arrival = caches.request(line, caller.cpu, Access::write, asked);
  caller.stores_done = std::max(caller.stores_done, arrival);
  caches.deliver(line, caller.cpu, Access::write);
}

[[gnu::noinline]] void Simulation::commit_oldest_store() {
  write_behind(lines.at(running_->buffer.commit_oldest()));
}

void Simulation::set_resting(Fiber& thread, bool resting) {
  if (std::exchange(thread.resting, resting) != resting) awake_ += resting ? -1 : 1;
}

void Simulation::add_resident(std::int64_t bytes) {
  resident_ += bytes;
  peak_resident_here = std::max(peak_resident_here, resident_);
}

std::map<std::string, std::uint64_t> Simulation::counters() const {
  std::map<std::string, std::uint64_t> counted{{"machine_events", events_}};
  caches.report(counted);
  evictions.report(counted);
  regions.report(counted);
  stacks.report(counted);
  faults.report(counted);
  kernel.report(counted);
  return counted;
}

}  // namespace gmplab::sim
