// Memory that is not atomic: the `note_` calls of gmplab/platform/sim.hpp, by which the runtime
// declares its plain accesses, and the regions of gmplab/platform/memory.hpp.

#include <sys/mman.h>

#include <gmplab/errors.hpp>
#include <gmplab/platform/memory.hpp>
#include <gmplab/platform/sim.hpp>

#include "platform/sim/simulation.hpp"

namespace gmplab::platform {
namespace {

using sim::Regions;
using sim::Simulation;
using sim::Tick;
using Entry = sim::LineTable::Entry;

/// Whether `cpu` has used this line of plain data, and no other CPU has taken it since.
bool holds(Simulation& machine, Entry entry, int cpu, Access access) {
  if (entry.is_private_to(cpu)) return true;
  return entry.epoch() != sim::LineTable::no_epoch &&
         machine.caches.hits(machine.lines.open(entry), cpu, access);
}

[[gnu::noinline]] void write_plain(Simulation& machine, Entry entry) {
  sim::Fiber& caller = machine.self();
  if (!holds(machine, entry, caller.cpu, Access::write)) {
    machine.evictions.bring_in(entry, caller.cpu);
  } else if (const Tick wait = machine.evictions.use(entry, caller.cpu)) {
    caller.stores_done = std::max(caller.stores_done, caller.clock + wait);
  }
  machine.write_behind(entry);
}

/// Fetches the top of a G's stack from another CPU. The first miss has to end before the others
/// start, because the top says where the saved registers are.
[[gnu::noinline]] void bring_stack(Simulation& machine, const void* start, std::size_t bytes,
                                   const void* top) {
  machine.write_behind(machine.lines.at(top));
  machine.self().await_stores();
  machine.lines.for_each(start, bytes, [&](Entry entry) { machine.write_behind(entry); });
  machine.self().await_stores();
}

}  // namespace

void prefetch(const void* start, std::size_t bytes) {
  if (const Simulation* machine = Simulation::live()) machine->lines.prefetch(start, bytes);
}

[[gnu::noinline]] void note_read(const void* start, std::size_t bytes) {
  Simulation* machine = Simulation::live();
  if (machine == nullptr) return;
  machine->lines.prefetch(start, bytes);
  sim::Fiber& caller = machine->enter_ahead();
  sim::OverlappedMisses misses;
  machine->lines.for_each(start, bytes, [&](Entry entry) {
    if (holds(*machine, entry, caller.cpu, Access::read)) {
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
  machine->lines.for_each(start, bytes, [&](Entry entry) {
    if (!entry.is_private_to(cpu) || entry.epoch() != epoch) write_plain(*machine, entry);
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
                          [&](Entry line) { is_here &= line.is_private_to(caller.cpu); });
  caller.await_stores();
  if (!is_here) bring_stack(*machine, start, bytes, top);
  caller.clock += machine->model.cpu.hit;

  const Entry entry = machine->lines.at(top);
  if (entry.stack() == 0) entry.set_stack(machine->stacks.add(caller.cpu));
  caller.g_page = sim::Regions::page_of(top);
  caller.g_stack = entry.stack();
  caller.clock += machine->stacks.use(caller.g_stack, caller.cpu);
}

void note_fresh(const void* start, std::size_t bytes) {
  if (Simulation* machine = Simulation::live()) machine->lines.forget(start, bytes);
}

void note_resident(std::ptrdiff_t bytes) {
  if (Simulation* machine = Simulation::present()) machine->add_resident(bytes);
}

std::byte* map_region(std::size_t bytes, int node) {
  void* const memory =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw OutOfMemory("a Region");
  auto* const start = static_cast<std::byte*>(memory);
  if (Simulation* machine = Simulation::live()) {
    machine->enter().clock += machine->model.kernel.call;
    machine->regions.add(start, bytes, node);
  }
  return start;
}

void unmap_region(std::byte* start, std::size_t bytes) noexcept {
  if (Simulation* machine = Simulation::present()) {
    machine->add_resident(-static_cast<std::int64_t>(machine->regions.remove(start)) *
                          static_cast<std::int64_t>(Regions::page_size));
  }
  munmap(start, bytes);
}

void touch(std::byte* start, std::size_t bytes, Access /*access*/) {
  Simulation* machine = Simulation::live();
  if (machine == nullptr) return;
  const int cpu = machine->enter().cpu;
  const Regions::TouchCost cost = machine->regions.touch(start, bytes, cpu);
  machine->add_resident(static_cast<std::int64_t>(cost.fresh_pages * Regions::page_size));
  machine->note_progress();
  Tick time = cost.time;
  for (std::size_t page = 0; page < cost.fresh_pages; ++page)
    time += machine->faults.take(Cost::fresh_page, cpu);
  machine->spend(time);
}

}  // namespace gmplab::platform
