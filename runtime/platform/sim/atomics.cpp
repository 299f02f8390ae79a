// The calls of gmplab/platform/sim.hpp.

#include <algorithm>
#include <gmplab/platform/sim.hpp>

#include "platform/sim/simulation.hpp"

namespace gmplab::sim {
namespace {

std::uintptr_t page_of(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) / Regions::page_size;
}

/// Whether the caller has the line, and nobody has asked for it. Then it need wait for no one.
bool undisputed(Simulation& machine, Line& line, Access access) {
  return line.in_flight == 0 && machine.caches.hits(line, machine.self().cpu, access);
}

/// Returns once the caller's CPU has the line, to read or to write.
[[gnu::noinline]] void fetch(Simulation& machine, Line& line, Access access) {
  Fiber& caller = machine.catch_up();
  if (machine.caches.hits(line, caller.cpu, access)) return;
  caller.clock = machine.caches.request(line, caller.cpu, access, machine.now());
  machine.catch_up();
  machine.caches.deliver(line, caller.cpu, access);
}

}  // namespace

void on_create(const void* word) noexcept {
  if (Simulation* machine = Simulation::live()) {
    Fiber& caller = machine->self();
    caller.buffer.forget(word);  // Storage can be used again with no destructor run.
    Line& line = machine->caches.line(word);
    Caches::renew(line, caller.cpu);
    if (page_of(word) == caller.g_page) line.stack = caller.g_stack;
  }
}

void on_destroy(const void* word) noexcept {
  if (Simulation* machine = Simulation::live()) {
    machine->self().buffer.forget(word);
    machine->futexes.forget(word);
  }
}

const void* on_load(const void* word) noexcept {
  Simulation* machine = Simulation::live();
  if (machine == nullptr) return nullptr;
  Fiber& caller = machine->enter_ahead();
  Line& line = machine->caches.line(word);
  if (!undisputed(*machine, line, Access::read)) fetch(*machine, line, Access::read);
  caller.clock += machine->model.cpu.hit;
  return caller.buffer.find(word);
}

void on_update(const void* word) noexcept {
  Simulation* machine = Simulation::live();
  if (machine == nullptr) return;
  Fiber& caller = machine->enter_ahead();
  machine->drain();
  Line& line = machine->caches.line(word);
  if (line.stack != 0) caller.clock += machine->stacks.use(line.stack, caller.cpu);
  if (!undisputed(*machine, line, Access::write)) fetch(*machine, line, Access::write);
  machine->publish(line);
  caller.clock = std::max(caller.clock, caller.stores_done) + machine->model.cpu.update;
}

bool on_store(void* word, const void* value, std::size_t size, std::memory_order order) noexcept {
  Simulation* machine = Simulation::live();
  if (machine == nullptr) return true;
  if (order == std::memory_order_seq_cst) {
    on_update(word);
    return true;
  }
  Fiber& caller = machine->enter_ahead();
  const bool lingers = machine->model.tester.store_buffers;
  if (lingers) {
    caller.buffer.push(word, value, size);
  } else {
    Line& line = machine->caches.line(word);
    if (!undisputed(*machine, line, Access::write)) machine->catch_up();
    machine->write_behind(line);
  }
  caller.clock += machine->model.cpu.hit;
  return !lingers;
}

const void* buffered(const void* word) noexcept {
  const Simulation* machine = Simulation::live();
  return machine != nullptr ? machine->self().buffer.find(word) : nullptr;
}

}  // namespace gmplab::sim

namespace gmplab::platform {

using sim::Simulation;
using sim::Tick;

void fence() {
  Simulation* machine = Simulation::live();
  if (machine == nullptr) return std::atomic_thread_fence(std::memory_order_seq_cst);
  sim::Fiber& caller = machine->enter_ahead();
  machine->drain();
  caller.clock = std::max(caller.clock, caller.stores_done) + machine->model.cpu.fence;
}

void charge(Cost cost) {
  Simulation* machine = Simulation::live();
  if (machine == nullptr) return;
  if (cost == Cost::dispatch) machine->note_progress();
  // Nothing shared is touched, so other threads need not catch up until the next call.
  machine->self().clock += machine->model.price(cost);
}

void charge(Duration time) {
  Simulation* machine = Simulation::live();
  if (machine == nullptr) return;
  machine->enter_ahead();
  machine->drain();
  machine->note_progress();
  machine->spend(std::max<Tick>(time.count(), 1));
}

void note_read(const void* start, std::size_t bytes) {
  Simulation* machine = Simulation::live();
  if (machine == nullptr) return;
  sim::Fiber& caller = machine->enter_ahead();
  sim::OverlappedMisses misses;
  machine->caches.for_each_line(start, bytes, [&](sim::Line& line) {
    if (machine->caches.hits(line, caller.cpu, Access::read)) return;
    const Tick now = caller.clock;
    misses.add(machine->caches.request(line, caller.cpu, Access::read, now) - now);
    machine->caches.deliver(line, caller.cpu, Access::read);
  });
  caller.clock += machine->model.cpu.hit + misses.time(machine->model);
}

void note_write(const void* start, std::size_t bytes) {
  Simulation* machine = Simulation::live();
  if (machine == nullptr) return;
  sim::Fiber& caller = machine->enter_ahead();
  machine->caches.for_each_line(start, bytes,
                                [&](sim::Line& line) { machine->write_behind(line); });
  caller.clock += machine->model.cpu.hit;
}

void note_stack(const void* start, std::size_t bytes) {
  Simulation* machine = Simulation::live();
  if (machine == nullptr) return;
  note_write(start, bytes);
  sim::Fiber& caller = machine->self();
  const void* const top = static_cast<const std::byte*>(start) + bytes - 1;
  std::uint32_t& stack = machine->caches.line(top).stack;
  if (stack == 0) stack = machine->stacks.add(caller.cpu);
  caller.g_page = sim::page_of(top);
  caller.g_stack = stack;
  caller.clock += machine->stacks.use(stack, caller.cpu);
}

void note_fresh(const void* start, std::size_t bytes) {
  if (Simulation* machine = Simulation::live()) machine->caches.forget(start, bytes);
}

void note_resident(std::ptrdiff_t bytes) {
  if (Simulation* machine = Simulation::present()) machine->add_resident(bytes);
}

}  // namespace gmplab::platform
