#include "platform/sim/simulation.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <gmplab/platform/thread.hpp>

#include <algorithm>
#include <cmath>
#include <gmplab/platform/sim.hpp>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "platform/linux/signal_stack.hpp"

namespace gmplab::sim {
namespace {

/// The word of the thread that is running: a simulated one in a run, and otherwise the host's.
constinit thread_local void* running_word = nullptr;

}  // namespace

Simulation::Simulation(const Topology& topology, const CpuSet& outside, const Settings& settings,
                       std::uint64_t seed)
    : model(settings),
      layout(topology, outside),
      chance(model, seed),
      memory(layout, model, chance, [this] { add_resident(AddressSpace::page_size); }),
      kernel(layout, model, agenda_),
      interrupts(model, seed) {
  // Natively a run has threads, so the C++ library counts references with atomics. Here too.
  __libc_single_threaded = 0;
  if (present_here != nullptr) throw std::logic_error("a simulated run cannot start another");
  present_here = this;
  peak_resident_here = 0;
  threads_.emplace_back(std::in_place)->state = Fiber::State::timer;
  agenda_.reserve(Kernel::timer);
}

Simulation::~Simulation() { present_here = nullptr; }

[[gnu::always_inline]] inline void Simulation::hand_over(core::Context& from, core::Context& to) {
  const int own_errno = errno_;
  void* const own_word = running_word;
  const platform::ThreadSlots own_slots = platform::thread_slots;
  const std::uint64_t own_history = predictor.history;
  from.switch_to(to);
  predictor.history = own_history;
  running_word = own_word;
  platform::thread_slots = own_slots;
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
  if (thread.state == Fiber::State::timer) return kernel.on_timer(now_);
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
  std::vector<int> inside(layout.inside());
  std::iota(inside.begin(), inside.end(), 0);
  const Fiber& main = create(body, std::move(inside), now_);

  while (main.state != Fiber::State::ended) {
    if (!reason_to_stop_.empty()) stall(program, reason_to_stop_);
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
  void* const own_word = std::exchange(running_word, word_of_refused_thread_);
  if (program.stalled) program.stalled(reason);
  running_word = own_word;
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
    give_up(fmt::format("the run has made {} platform calls (machine.budget.events)",
                        model.budget.events));
  }
  if (events_ >= stuck_at) {
    give_up(
        fmt::format("threads have made {} platform calls with no G dispatched and no work done "
                    "(machine.budget.events_per_dispatch)",
                    model.budget.events_per_dispatch));
  }

  if (!model.tester.random_interleaving && !model.tester.store_buffers) {
    intervene_at_ = std::min(model.budget.events, stuck_at);
    return;
  }
  const bool drains = !running_->buffer.empty() && chance.drains();
  const bool drains_first = drains && chance.below(2) == 0;
  if (drains_first) commit_oldest_store();
  spend(model.tester.random_interleaving ? chance.delay() : 0);
  // Another thread may have emptied the buffer meanwhile, with `drain_all`.
  if (drains && !drains_first && !running_->buffer.empty()) commit_oldest_store();
}

Fiber& Simulation::create(std::function<void()> body, std::vector<int> allowed, Tick when) {
  if (free_numbers_.empty()) {
    free_numbers_.push_back(threads_.size());
    threads_.emplace_back();
  }
  Fiber& thread = threads_[free_numbers_.back()].emplace();
  mprotect(thread.stack.bytes().data(), platform::page_size(), PROT_NONE);  // Its guard.
  memory.forget(thread.stack.bytes().data(), thread.stack.bytes().size());
  thread.number = free_numbers_.back();
  free_numbers_.pop_back();
  thread.body = std::move(body);
  thread.allowed = std::move(allowed);
  thread.cpu = running_ != nullptr ? running_->cpu : 0;
  thread.clock = thread.since = when;
  memory.bring_into_use(thread.allowed.back());
  if (!layout.is_outside(thread.allowed.front())) {
    thread.next_interrupt = interrupts.next_after(when);
    thread.resident = model.kernel.thread_memory;
  }
  thread.timer_slack = model.kernel.timer_slack;
  thread.context.prepare(thread.usable_stack(), start, &thread);
  agenda_.reserve(thread.number);
  agenda_.set(thread.number, when);
  ++awake_;
  add_resident(thread.resident);
  return thread;
}

core::Context& Simulation::start(void* fiber) {
  Fiber& thread = *static_cast<Fiber*>(fiber);
  errno = 0;
  running_word = nullptr;
  platform::thread_slots = {};
  Simulation& machine = *live_here;
  machine.leave();
  set_metered(thread.body_is_metered);
  std::exchange(thread.body, nullptr)();
  set_metered(false);

  machine.is_inside_ = true;
  machine.meter.atomic_limit = -1;
  thread.clock += take_ticks(machine.meter.spent);
  machine.enter();
  machine.drain();
  if (!machine.is_outside()) machine.spend(machine.model.kernel.call);
  if (thread.joiner != nullptr) machine.wake(*thread.joiner);
  machine.kernel.withdraw(thread, machine.now_);
  machine.set_resting(thread, true);
  machine.add_resident(-thread.resident);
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

void Simulation::hold(Fiber& thread) {
  thread.rested_before_hold = thread.resting;
  set_resting(thread, true);
  kernel.hold(thread, now_);
}

void Simulation::wake(Fiber& thread, Tick delay) {
  if (thread.is_held) {
    set_resting(thread, thread.resting && thread.rested_before_hold);
    return kernel.release(thread, now_);
  }
  if (thread.state != Fiber::State::blocked) return;
  set_resting(thread, false);
  thread.clock = std::min(thread.clock, now_ + delay + model.kernel.wake_latency);
  agenda_.set(thread.number, thread.clock);
}

Tick Simulation::compute(Tick work, const void* word) {
  Fiber& caller = *running_;
  constexpr double longest = static_cast<double>(no_tick) / 2;
  const Tick time = static_cast<Tick>(std::min(std::ceil(work * caller.pace), longest));
  caller.is_computing = true;
  caller.work_left = static_cast<double>(work);
  caller.work_counted_at = caller.clock;
  word != nullptr ? watch(word, after(caller.clock, time), /*deadline=*/false) : spend(time);
  caller.count_work(caller.clock);
  caller.is_computing = false;
  const double lost = static_cast<double>(interrupts.take(caller)) / caller.pace;
  return std::llround(std::clamp(caller.work_left + lost, 0.0, longest));
}

void Simulation::watch(const void* word, Tick until, bool deadline) {
  Fiber& caller = *running_;
  if (word != nullptr) watchers_.add(caller, memory.watch(caller, word));

  const Tick began = caller.clock;
  caller.spinning = deadline;
  caller.clock = std::max(caller.clock, until);
  set_resting(caller, true);
  suspend();

  set_resting(caller, false);
  caller.spinning = false;
  caller.clock = std::max(caller.clock, began);  // It may have been ahead of the writer.
  if (caller.watched != nullptr) watchers_.remove(caller);
  if (deadline) interrupts.take(caller);  // They took time that the thread had no use for.
}

[[gnu::noinline]] void Simulation::alert_watchers(Line& line) {
  watchers_.remove_all(line, [&](Fiber& thread) {
    set_resting(thread, false);
    if (thread.state == Fiber::State::queued) {
      thread.clock = thread.since;
    } else {
      thread.clock = std::min(thread.clock, running_->clock);
      agenda_.set(thread.number, thread.clock);
    }
  });
}

void Simulation::use(const void* start, std::size_t bytes, Access access) {
  if (bytes == 0) return;
  use(start, access);
  if (memory.is_thread_local(start)) return;
  const auto* const first = static_cast<const std::byte*>(start);
  const std::size_t line = memory.line_size_at(start);
  std::size_t next_pause = AddressSpace::page_size;
  for (std::size_t at = line - reinterpret_cast<std::uintptr_t>(start) % line; at < bytes;
       at += line) {
    publish(memory.stream(*running_, first + at, access), access);
    // A long copy shares the memory's bandwidth with others only if it keeps in step with them.
    if (at < next_pause || running_->relies_on_thread_locals) continue;
    next_pause += AddressSpace::page_size;
    keep_near();
  }
}

void Simulation::refuse(std::string reason) {
  word_of_refused_thread_ = running_word;
  give_up(std::move(reason));
}

void Simulation::give_up(std::string reason) {
  reason_to_stop_ = std::move(reason);
  running_->context.switch_to(host_);
  std::abort();  // The host never comes back.
}

[[gnu::noinline]] void Simulation::commit_oldest_store() {
  use(running_->buffer.commit_oldest(), Access::write);
}

void Simulation::drain_all() {
  for (std::optional<Fiber>& thread : threads_) {
    while (thread && !thread->buffer.empty()) use(thread->buffer.commit_oldest(), Access::write);
  }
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
  counted["machine_blocks"] = meter.blocks;
  counted["machine_mispredictions"] = meter.mispredictions;
  memory.report(counted);
  kernel.report(counted);
  interrupts.report(counted);
  return counted;
}

}  // namespace gmplab::sim

void* gmplab::platform::thread_word() noexcept { return sim::running_word; }
void gmplab::platform::set_thread_word(void* word) noexcept { sim::running_word = word; }
