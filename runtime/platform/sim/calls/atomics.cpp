// The calls of gmplab/platform/sim.hpp. The larger ones are not inlined into the scheduler, where
// their copies would cost the host more than the calls.

#include <algorithm>
#include <gmplab/platform/sim.hpp>

#include "platform/sim/simulation.hpp"

namespace gmplab::sim {
namespace {

std::uintptr_t page_of(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) / Regions::page_size;
}

using Entry = LineTable::Entry;

/// Whoever updates a word on another G's stack is likely to wake that G next. This has the host
/// fetch its frames together, and not one miss after another as it returns through them.
void prefetch_frames(const void* word) {
  constexpr std::size_t near = 7 * platform::cache_line;
  constexpr std::size_t at_top = 2 * platform::cache_line;
  const auto* const at = static_cast<const std::byte*>(word);
  const std::size_t to_top =
      Regions::page_size - reinterpret_cast<std::uintptr_t>(word) % Regions::page_size;
  platform::prefetch_on_host(at - near, near + std::min(to_top, near));
  platform::prefetch_on_host(at + to_top - at_top, at_top);
}

/// Whether the caller has the line, and nobody has asked for it. Then it need wait for no one.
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
[[gnu::noinline]] void use_in_public(Simulation& machine, const void* word, Entry entry,
                                     Access access) {
  Line* line = &machine.lines.open(entry);
  const bool at_hand = undisputed(machine, *line, access);
  if (!at_hand) line = &fetch(machine, word, access);
  if (access == Access::write) machine.publish(*line);
  if (at_hand) machine.lines.close_if_quiet(entry);
}

[[gnu::noinline]] void store_in_public(Simulation& machine, const void* word, Entry entry) {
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

// The three accesses in full. Their callers take a short cut for a hit that changes nothing.

[[gnu::noinline]] const void* load(Simulation& machine, const void* word) noexcept {
  Fiber& caller = machine.enter_ahead();
  const Entry entry = machine.lines.at(word);
  if (!entry.is_private_to(caller.cpu)) use_in_public(machine, word, entry, Access::read);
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
  if (!entry.is_private_to(caller.cpu)) use_in_public(machine, word, entry, Access::write);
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
    store_in_public(machine, word, entry);
  }
  caller.clock += machine.model.cpu.hit;
  return !lingers;
}

/// Whether plain data has been used in this run, and nobody has taken it from `cpu` since.
bool holds(Simulation& machine, Entry entry, int cpu, Access access) {
  if (entry.is_private_to(cpu)) return true;
  return entry.epoch() != LineTable::no_epoch &&
         machine.caches.hits(machine.lines.open(entry), cpu, access);
}

[[gnu::noinline]] void write_plain(Simulation& machine, Entry entry) {
  Fiber& caller = machine.self();
  if (!holds(machine, entry, caller.cpu, Access::write)) {
    machine.evictions.bring_in(entry, caller.cpu);
  } else if (const Tick wait = machine.evictions.use(entry, caller.cpu)) {
    caller.stores_done = std::max(caller.stores_done, caller.clock + wait);
  }
  machine.write_behind(entry);
}

/// These misses cannot overlap: the G says where the top is, the top says where the registers are,
/// and nothing runs without those.
[[gnu::noinline]] void bring_stack(Simulation& machine, const void* start, std::size_t bytes,
                                   const void* top) {
  machine.write_behind(machine.lines.at(top));
  machine.self().await_stores();
  machine.lines.for_each(start, bytes, [&](Entry entry) { machine.write_behind(entry); });
  machine.self().await_stores();
}

[[gnu::noinline]] void fault(Simulation& machine, platform::Cost cost) {
  Fiber& caller = machine.enter();
  caller.clock += cost == platform::Cost::fresh_page ? machine.faults.fresh_page(caller.cpu)
                                                     : machine.faults.fresh_stack(caller.cpu);
}

}  // namespace

[[gnu::noinline]] void on_create(const void* word) noexcept {
  if (Simulation* machine = Simulation::live()) {
    Fiber& caller = machine->self();
    caller.buffer.forget(word);  // Storage can be used again with no destructor run.
    const Entry entry = machine->lines.at(word);
    machine->lines.renew(entry, caller.cpu);
    if (page_of(word) == caller.g_page) entry.set_stack(caller.g_stack);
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

namespace gmplab::platform {

using sim::Simulation;
using sim::Tick;

void fence() {
  Simulation* machine = Simulation::live();
  if (machine == nullptr) return std::atomic_thread_fence(std::memory_order_seq_cst);
  sim::Fiber& caller = machine->enter_ahead();
  machine->drain();
  caller.await_stores();
  caller.clock += machine->model.cpu.fence;
}

void prefetch(const void* start, std::size_t bytes) {
  if (const Simulation* machine = Simulation::live()) machine->lines.prefetch(start, bytes);
}

void charge(Cost cost) {
  Simulation* machine = Simulation::live();
  if (machine == nullptr) return;
  if (cost == Cost::fresh_page || cost == Cost::fresh_stack) return sim::fault(*machine, cost);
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
  machine->spend(machine->model.computed(std::max<Tick>(time.count(), 0)));
}

[[gnu::noinline]] void note_read(const void* start, std::size_t bytes) {
  Simulation* machine = Simulation::live();
  if (machine == nullptr) return;
  machine->lines.prefetch(start, bytes);
  sim::Fiber& caller = machine->enter_ahead();
  sim::OverlappedMisses misses;
  machine->lines.for_each(start, bytes, [&](sim::Entry entry) {
    if (sim::holds(*machine, entry, caller.cpu, Access::read)) {
      return misses.add(machine->evictions.use(entry, caller.cpu));
    }
    machine->evictions.bring_in(entry, caller.cpu);
    sim::Line& line = machine->lines.open(entry);
    if (machine->caches.hits(line, caller.cpu, Access::read)) return;
    const Tick now = caller.clock;
    misses.add(machine->caches.request(line, caller.cpu, Access::read, now) - now);
    machine->caches.deliver(line, caller.cpu, Access::read);
  });
  caller.clock += machine->model.cpu.hit + misses.time(machine->model.memory.cache_overlap);
}

[[gnu::noinline]] void note_write(const void* start, std::size_t bytes) {
  Simulation* machine = Simulation::live();
  if (machine == nullptr) return;
  machine->lines.prefetch(start, bytes);
  sim::Fiber& caller = machine->enter_ahead();
  const int cpu = caller.cpu;
  const std::uint8_t& epoch = machine->evictions.epoch(cpu);
  machine->lines.for_each(start, bytes, [&](sim::Entry entry) {
    if (!entry.is_private_to(cpu) || entry.epoch() != epoch) sim::write_plain(*machine, entry);
  });
  caller.clock += machine->model.cpu.hit;
}

[[gnu::noinline]] void note_stack(const void* start, std::size_t bytes) {
  Simulation* machine = Simulation::live();
  if (machine == nullptr) return;
  machine->lines.prefetch(start, bytes);
  sim::Fiber& caller = machine->enter_ahead();
  const void* const top = static_cast<const std::byte*>(start) + bytes - 1;
  machine->stacks.prefetch(machine->lines.at(top).stack());
  bool is_here = true;
  machine->lines.for_each(start, bytes,
                          [&](sim::Entry line) { is_here &= line.is_private_to(caller.cpu); });
  caller.await_stores();
  if (!is_here) sim::bring_stack(*machine, start, bytes, top);
  caller.clock += machine->model.cpu.hit;

  const sim::Entry entry = machine->lines.at(top);
  if (entry.stack() == 0) entry.set_stack(machine->stacks.add(caller.cpu));
  caller.g_page = sim::page_of(top);
  caller.g_stack = entry.stack();
  caller.clock += machine->stacks.use(caller.g_stack, caller.cpu);
}

void note_fresh(const void* start, std::size_t bytes) {
  if (Simulation* machine = Simulation::live()) machine->lines.forget(start, bytes);
}

void note_resident(std::ptrdiff_t bytes) {
  if (Simulation* machine = Simulation::present()) machine->add_resident(bytes);
}

}  // namespace gmplab::platform
