// The calls of gmplab/platform/sim.hpp. The larger ones are not inlined into the scheduler, where
// their copies would cost the host more than the calls.

#include <algorithm>
#include <gmplab/platform/sim.hpp>

#include "platform/sim/simulation.hpp"

namespace gmplab::sim {
namespace {

using Entry = LineTable::Entry;

/// Speeds up the host, and changes no result. Whoever updates a word on another G's stack is likely
/// to wake that G next, so the host fetches that G's frames now, all at once.
void prefetch_frames(const void* word) {
  constexpr std::size_t near = 7 * platform::cache_line;
  constexpr std::size_t at_top = 2 * platform::cache_line;
  const auto* const at = static_cast<const std::byte*>(word);
  const std::size_t to_top =
      Regions::page_size - reinterpret_cast<std::uintptr_t>(word) % Regions::page_size;
  platform::prefetch_on_host(at - near, near + std::min(to_top, near));
  platform::prefetch_on_host(at + to_top - at_top, at_top);
}

/// Whether the caller has the line and no other CPU has asked for it, so that it need not wait.
bool undisputed(Simulation& machine, Line& line, Access access) {
  return line.in_flight == 0 && machine.caches.hits(line, machine.self().cpu, access);
}

/// Returns once the caller's CPU has the line of `word`, to read or to write.
Line& fetch(Simulation& machine, const void* word, Access access) {
  Fiber& caller = machine.catch_up();
  const Entry entry = machine.lines.at(word);
  Line& line = machine.lines.open(entry);
  if (machine.caches.hits(line, caller.cpu, access)) return line;
  entry.epoch() = LineTable::no_epoch;
  caller.clock = machine.caches.request(line, caller.cpu, access, machine.now());
  machine.catch_up();
  machine.caches.deliver(line, caller.cpu, access);
  return line;
}

/// A load or an update of a word whose line is not private to the caller.
[[gnu::noinline]] void use_shared_line(Simulation& machine, const void* word, Entry entry,
                                       Access access) {
  Line* line = &machine.lines.open(entry);
  const bool at_hand = undisputed(machine, *line, access);
  if (!at_hand) line = &fetch(machine, word, access);
  if (access == Access::write) machine.publish(*line);
  if (at_hand) machine.lines.close_if_quiet(entry);
}

[[gnu::noinline]] void store_to_shared_line(Simulation& machine, const void* word, Entry entry) {
  entry.epoch() = LineTable::no_epoch;
  if (!undisputed(machine, machine.lines.open(entry), Access::write)) machine.catch_up();
  machine.write_behind(machine.lines.at(word));
}

bool can_read(Simulation& machine, const void* word) {
  const int cpu = machine.self().cpu;
  const std::optional<Entry> entry = machine.lines.find(word);
  if (!entry) return false;
  if (entry->is_private_to(cpu)) return true;
  const Line* line = machine.lines.if_open(*entry);
  return line != nullptr && machine.caches.shares(*line, cpu);
}

// The slow paths of `on_load`, `on_update` and `on_store`, which handle a plain hit themselves.

[[gnu::noinline]] const void* load(Simulation& machine, const void* word) noexcept {
  Fiber& caller = machine.enter_ahead();
  const Entry entry = machine.lines.at(word);
  if (!entry.is_private_to(caller.cpu)) use_shared_line(machine, word, entry, Access::read);
  caller.clock += machine.model.cpu.hit;
  return caller.buffer.find(word);
}

[[gnu::noinline]] bool update(Simulation& machine, const void* word) noexcept {
  Fiber& caller = machine.enter_ahead();
  machine.drain();
  const Entry entry = machine.lines.at(word);
  if (entry.stack() != 0) {
    if (entry.stack() != caller.g_stack) prefetch_frames(word);
    caller.clock += machine.stacks.use(entry.stack(), caller.cpu);
  }
  if (!entry.is_private_to(caller.cpu)) use_shared_line(machine, word, entry, Access::write);
  caller.await_stores();
  caller.clock += machine.model.cpu.update;
  return true;
}

[[gnu::noinline]] bool store(Simulation& machine, void* word, const void* value,
                             std::size_t size) noexcept {
  Fiber& caller = machine.enter_ahead();
  const bool lingers = machine.model.tester.store_buffers;
  if (lingers) {
    caller.buffer.push(word, value, size);
  } else if (const Entry entry = machine.lines.at(word); !entry.is_private_to(caller.cpu)) {
    store_to_shared_line(machine, word, entry);
  }
  caller.clock += machine.model.cpu.hit;
  return !lingers;
}

}  // namespace

[[gnu::noinline]] void on_create(const void* word) noexcept {
  if (Simulation* machine = Simulation::live()) {
    Fiber& caller = machine->self();
    caller.buffer.forget(word);  // Storage can be used again with no destructor run.
    const Entry entry = machine->lines.at(word);
    machine->lines.renew(entry, caller.cpu);
    if (Regions::page_of(word) == caller.g_page) entry.set_stack(caller.g_stack);
  }
}

void on_destroy(const void* word) noexcept {
  if (Simulation* machine = Simulation::live()) {
    machine->self().buffer.forget(word);
    machine->futexes.forget(word);
  }
}

[[gnu::noinline]] const void* on_load(const void* word) noexcept {
  Simulation* machine = Simulation::live();
  if (machine == nullptr) return nullptr;
  if (!machine->may_go_on() || !can_read(*machine, word)) return load(*machine, word);
  machine->go_on(machine->model.cpu.hit);
  return nullptr;
}

[[gnu::noinline]] bool on_update(const void* word) noexcept {
  Simulation* machine = Simulation::live();
  if (machine == nullptr) return false;
  if (!machine->may_go_on()) return update(*machine, word);
  Fiber& caller = machine->self();
  const std::optional<Entry> entry = machine->lines.find(word);
  if (!entry || !entry->is_private_to(caller.cpu)) return update(*machine, word);
  if (const std::uint32_t stack = entry->stack();
      stack != 0 && (stack != caller.g_stack || !machine->stacks.is_latest(stack, caller.cpu))) {
    return update(*machine, word);
  }
  caller.await_stores();
  machine->go_on(machine->model.cpu.update);
  return true;
}

[[gnu::noinline]] bool on_store(void* word, const void* value, std::size_t size) noexcept {
  Simulation* machine = Simulation::live();
  if (machine == nullptr) return true;
  if (!machine->may_go_on()) return store(*machine, word, value, size);
  const std::optional<Entry> entry = machine->lines.find(word);
  if (!entry || !entry->is_private_to(machine->self().cpu))
    return store(*machine, word, value, size);
  machine->go_on(machine->model.cpu.hit);
  return true;
}

const void* buffered(const void* word) noexcept {
  const Simulation* machine = Simulation::live();
  return machine != nullptr ? machine->self().buffer.find(word) : nullptr;
}

}  // namespace gmplab::sim

void gmplab::platform::fence() {
  sim::Simulation* machine = sim::Simulation::live();
  if (machine == nullptr) return std::atomic_thread_fence(std::memory_order_seq_cst);
  sim::Fiber& caller = machine->enter_ahead();
  machine->drain();
  caller.await_stores();
  caller.clock += machine->model.cpu.fence;
}
