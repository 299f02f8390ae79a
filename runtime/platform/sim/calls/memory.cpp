// Memory that the compiler does not report: the `note_` calls of gmplab/platform/sim.hpp, and the
// regions of gmplab/platform/memory.hpp.

#include <sys/mman.h>

#include <gmplab/errors.hpp>
#include <gmplab/platform/memory.hpp>
#include <gmplab/platform/sim.hpp>
#include <stdexcept>

#include "platform/sim/metering.hpp"

namespace gmplab::platform {
namespace {

using sim::AddressSpace;
using sim::Simulation;

/// The saved registers and the frames just above them, which a switch writes and reads back.
constexpr std::size_t bytes_of_a_switch = 3 * cache_line;

}  // namespace

void prefetch(const void* start, std::size_t bytes) {
  prefetch_on_host(start, bytes);
  const Simulation* const metered = Simulation::metered();
  if (metered == nullptr || sim::all_hit(*metered, start, bytes, Access::read)) return;
  const Simulation::Call machine;
  for (std::size_t at = 0; at < bytes; at += cache_line) {
    machine->memory.stream(machine->self(), static_cast<const std::byte*>(start) + at,
                           Access::read);
  }
}

void note_start_without_switch() {
  charge(Cost::start);
  if (Simulation* const machine = Simulation::live()) machine->note_progress();
}

void note_switch(const void* stack_pointer, Access access) {
  Simulation* const machine = Simulation::live();
  if (machine == nullptr) return;
  if (access == Access::read) {
    // This only speeds up the host, which is about to miss on all of these in turn.
    prefetch_on_host(stack_pointer, 3 * bytes_of_a_switch);
    machine->memory.prefetch_state(stack_pointer, 3 * bytes_of_a_switch);
    const Simulation::Call call;
    machine->enter_ahead();  // Other threads are simulated while they arrive.
  }
  machine->note_progress();
  machine->meter.spent += sim::fine(machine->model.cpu.context_switch);
  sim::meter_bytes(stack_pointer, bytes_of_a_switch, access);
}

void note_fresh(const void* start, std::size_t bytes) {
  if (const Simulation::Call machine; machine) machine->memory.make_fresh(start, bytes);
}

void note_first_use(const void* start, std::size_t bytes) {
  const Simulation::Call machine;
  for (std::size_t at = 0; machine && at < bytes; at += AddressSpace::page_size) {
    machine->memory.line_at(machine->self(), static_cast<const std::byte*>(start) + at);
  }
}

void note_resident(std::ptrdiff_t bytes) {
  if (Simulation* machine = Simulation::present()) machine->add_resident(bytes);
}

std::byte* map_region(std::size_t bytes, int node) {
  const Simulation::Call machine;
  void* const memory = mmap(nullptr, bytes + sim::host_heap::gap, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw OutOfMemory("a Region");
  if (machine) {
    machine->enter().clock += machine->model.kernel.call;
    machine->memory.add_range(memory, bytes, AddressSpace::Kind::region, node);
  }
  return static_cast<std::byte*>(memory);
}

void unmap_region(std::byte* start, std::size_t bytes) noexcept {
  const Simulation::Call call;
  if (Simulation* machine = Simulation::present()) {
    const std::size_t pages = machine->memory.remove_range(start);
    machine->add_resident(-static_cast<std::int64_t>(pages * AddressSpace::page_size));
  }
  munmap(start, bytes + sim::host_heap::gap);
}

void touch(std::byte* start, std::size_t bytes, Access access) {
  const Simulation::Call machine;
  if (!machine) return;
  if (!machine->memory.is_in_region(start)) {
    throw std::logic_error("a region can only be touched in the run that made it");
  }
  sim::Fiber& caller = machine->enter();
  machine->note_progress();
  const std::byte* const end = start + bytes;
  const std::byte* const first = start - reinterpret_cast<std::uintptr_t>(start) % cache_line;
  for (const std::byte* line = first; line < end; line += cache_line) {
    machine->publish(machine->memory.touch(caller, line, access, line == first), access);
    caller.clock += machine->model.cpu.hit;
    machine->keep_near();
  }
  machine->catch_up();
}

}  // namespace gmplab::platform
