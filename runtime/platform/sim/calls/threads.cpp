// The calls of gmplab/platform/thread.hpp.

#include <algorithm>
#include <gmplab/platform/thread.hpp>
#include <new>
#include <stdexcept>
#include <utility>

#include "platform/sim/calls/system_call.hpp"

namespace gmplab::platform {
namespace {

using sim::Fiber;
using sim::Simulation;
using sim::Tick;
using sim::tick;

/// Reads a word at the start of a busy-wait, during which nothing stays in the store buffer.
std::uint32_t poll(Simulation& machine, const Atomic<std::uint32_t>& word) {
  if (!machine.self().buffer.empty()) {
    machine.enter();
    machine.drain();
  }
  return word.load(std::memory_order_acquire);
}

void confine(Simulation& machine, Fiber& thread, const CpuSet& cpus) {
  enter_kernel(machine, machine.model.kernel.bind);
  std::vector<int> allowed = machine.layout.indices(cpus);
  if (allowed.empty()) return;
  machine.memory.bring_into_use(allowed.back());
  machine.kernel.confine(thread, std::move(allowed), machine.now());
  machine.suspend();
}

}  // namespace

struct Thread::Handle {
  Fiber& fiber;
};

Thread::Thread() = default;
Thread::~Thread() { join(); }

bool Thread::start(std::function<void()> body, const CpuSet& cpus) {
  const Simulation::Call machine;
  if (!machine) throw std::logic_error("a simulated thread can only start in a run");
  std::vector<int> allowed = machine->layout.indices(cpus);
  if (allowed.empty()) allowed = machine->self().allowed;

  // A thread outside the machine is no work for its kernel, and begins at once.
  const bool is_outside = machine->layout.is_outside(allowed.front());
  enter_kernel(*machine, is_outside ? 0 : machine->model.kernel.thread_start);
  if (!is_outside && machine->chance.thread_start_fails()) return false;
  const Tick when = machine->now() + (is_outside ? 0 : machine->model.kernel.wake_latency);
  try {
    handle_ = std::make_unique<Handle>(
        Handle{machine->create(std::move(body), std::move(allowed), when)});
    // A harness that is not metered can so add threads that take no time to get going.
    handle_->fiber.body_is_metered = !is_outside || machine.is_seen();
  } catch (const std::bad_alloc&) {
    // Refusing would make the result depend on the host.
    throw std::runtime_error("this host has no room for the stack of another simulated thread");
  }
  return true;
}

void Thread::bind(const CpuSet& cpus) {
  const Simulation::Call machine;
  if (machine && handle_) confine(*machine, handle_->fiber, cpus);
}

void Thread::join() {
  const Simulation::Call machine;
  if (machine && handle_) {
    const bool is_outside = machine->layout.is_outside(handle_->fiber.cpu);
    Fiber& caller = enter_kernel(*machine, is_outside ? 0 : machine->model.kernel.call);
    if (handle_->fiber.state != Fiber::State::ended) {
      handle_->fiber.joiner = &caller;
      machine->block(sim::no_tick);
    }
    machine->destroy(handle_->fiber);
  }
  handle_.reset();
}

Duration Thread::cpu_time() const {
  const Simulation::Call machine;
  enter_kernel(*machine, machine->model.kernel.call);
  return Duration(handle_->fiber.cpu_time_at(machine->now()));
}

bool Thread::is_runnable() const {
  const Simulation::Call machine;
  constexpr int calls_to_read_a_file = 3;
  enter_kernel(*machine, calls_to_read_a_file * machine->model.kernel.call);
  return handle_->fiber.state != Fiber::State::blocked && !handle_->fiber.is_held;
}

void Thread::hold_while(const Atomic<std::uint32_t>& word, std::uint32_t value) {
  const Simulation::Call machine;
  enter_kernel(*machine, machine->model.kernel.call + machine->model.kernel.wake);
  Fiber& thread = handle_->fiber;
  const bool is_in_kernel = thread.state == Fiber::State::blocked || thread.futex != nullptr;
  if (is_in_kernel || thread.is_throttled || word.peek() != value) return;
  machine->drain_all();
  machine->futexes.add_waiter(thread, &word);
  machine->hold(thread);
}

bool fence_other_threads() {
  const Simulation::Call machine;
  // It interrupts the other CPUs and waits for their answers, which takes as long as a wake-up.
  enter_kernel(*machine, machine->model.kernel.call + machine->model.kernel.wake);
  machine->drain_all();
  return true;
}

bool allow_fencing_other_threads() { return true; }

void bind(const CpuSet& cpus) {
  if (const Simulation::Call machine; machine) confine(*machine, machine->self(), cpus);
}

CpuSet binding() {
  const Simulation::Call machine;
  if (!machine) return {};
  return machine->layout.ids(enter_kernel(*machine, machine->model.kernel.call).allowed);
}

int current_cpu() {
  const Simulation::Call machine;
  if (!machine) return 0;
  Fiber& caller = machine->self();
  caller.clock += machine->model.cpu.hit;
  return machine->layout[caller.cpu].id;
}

void futex_wait(const Atomic<std::uint32_t>& word, std::uint32_t expected, Time deadline) {
  const Simulation::Call machine;
  if (!machine) return;
  const Tick cost = cost_of_wait(*machine, deadline) + machine->chance.jitter_of_a_call();
  Fiber& caller = enter_kernel(*machine, cost);
  word.load();
  machine->catch_up();
  if (word.peek() != expected) return machine->spend(machine->model.kernel.stale_wait);
  if (was_overdue(*machine, tick(deadline))) return;

  const Tick timeout = timer_expiry(*machine, tick(deadline), caller.timer_slack);
  machine->futexes.add_waiter(caller, &word);
  machine->spend(machine->model.kernel.fall_asleep);
  if (caller.futex == nullptr) return;
  machine->block(std::min(timeout, sim::after(machine->now(), machine->chance.spurious_wake())));
  machine->futexes.remove_waiter(caller);
}

void futex_wake(const Atomic<std::uint32_t>& word) {
  const Simulation::Call machine;
  if (!machine) return;
  const void* target = &word;
  machine->futexes.begin_wake(target);
  enter_kernel(*machine, machine->model.kernel.call + machine->chance.jitter_of_a_call());
  Fiber* const waiter = machine->futexes.finish_wake(target);
  if (waiter != nullptr && (waiter->state == Fiber::State::blocked || waiter->is_held)) {
    machine->wake(*waiter);
    machine->spend(machine->model.kernel.wake);
  }
}

ExactTimers::ExactTimers() {
  if (const Simulation::Call machine; machine) {
    usual_slack_ = Duration(std::exchange(machine->self().timer_slack, 0));
  }
}

ExactTimers::~ExactTimers() {
  if (const Simulation::Call machine; machine) {
    machine->self().timer_slack = usual_slack_.count();
  }
}

void sleep(Duration time) {
  const Simulation::Call machine;
  if (!machine) return;
  enter_kernel(*machine, machine->model.kernel.call);
  if (time <= Duration::zero()) return;
  const Tick deadline = sim::after(machine->now(), time.count());
  machine->spend(machine->model.kernel.timer);
  machine->block(timer_expiry(*machine, deadline, machine->self().timer_slack));
}

void wait_until(Time deadline, bool own_cpu) {
  const Simulation::Call machine;
  if (!machine) return;
  if (own_cpu) {
    machine->enter();
    machine->drain();
    if (machine->now() < tick(deadline)) machine->watch(nullptr, tick(deadline), true);
  } else if (Clock::now() < deadline) {
    enter_kernel(*machine, cost_of_wait(*machine, deadline));
    machine->block(timer_expiry(*machine, tick(deadline), 0));
  }
}

void yield_thread() {
  const Simulation::Call machine;
  if (!machine) return;
  const Fiber& caller = enter_kernel(*machine, machine->model.kernel.call);
  machine->kernel.rotate(caller.cpu, machine->now());
  machine->suspend();
}

void pause(int times) {
  if (const Simulation::Call machine; machine) {
    machine->enter_ahead().clock += std::max<Tick>(times * machine->model.cpu.pause, 1);
  }
}

bool spin_while(const Atomic<std::uint32_t>& word, std::uint32_t value, Time deadline) {
  const Simulation::Call machine;
  if (!machine) return word.load() != value;
  while (poll(*machine, word) == value) {
    if (machine->self().clock > tick(deadline)) return false;
    machine->watch(&word, tick(deadline), true);
  }
  return true;
}

Duration burn(Duration time, const Atomic<std::uint32_t>& interrupt) {
  const Simulation::Call machine;
  if (!machine) return Duration::zero();
  const Tick work = std::max<Tick>(time.count(), 0);
  const Tick length = machine->model.interrupted(work);
  Tick left = length;
  for (bool begun = false; poll(*machine, interrupt) == 0; begun = true) {
    if (!begun) machine->note_progress();
    left = machine->compute(left, &interrupt);
    if (left == 0) break;
  }
  const double stretch = length == work ? 1 : 1 + machine->model.kernel.interrupts;
  return Duration(left >= length ? work : static_cast<Tick>(static_cast<double>(left) / stretch));
}

Duration thread_cpu_time() {
  const Simulation::Call machine;
  if (!machine || machine->is_outside()) return Duration::zero();
  return Duration(enter_kernel(*machine, machine->model.kernel.call).cpu_time_at(machine->now()));
}

Duration process_cpu_time() {
  if (const Simulation::Call machine; machine) enter_kernel(*machine, machine->model.kernel.call);
  const Simulation::Call call;
  const Simulation* machine = Simulation::present();
  return Duration(machine != nullptr ? machine->kernel.cpu_time(machine->now()) : 0);
}

std::uint64_t resident_memory() {
  const Simulation* machine = Simulation::present();
  return machine != nullptr ? std::max<std::int64_t>(machine->resident(), 0) : 0;
}

std::uint64_t peak_resident_memory() { return Simulation::peak_resident(); }

}  // namespace gmplab::platform
