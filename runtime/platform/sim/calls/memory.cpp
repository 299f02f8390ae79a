// The calls of gmplab/platform/memory.hpp.

#include <sys/mman.h>

#include <gmplab/errors.hpp>
#include <gmplab/platform/memory.hpp>

#include "platform/sim/simulation.hpp"

namespace gmplab::platform {

using sim::Regions;
using sim::Simulation;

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
  const Regions::Outcome outcome = machine->regions.touch(start, bytes, cpu);
  machine->add_resident(static_cast<std::int64_t>(outcome.fresh_pages * Regions::page_size));
  machine->note_progress();
  sim::Tick time = outcome.time;
  for (std::size_t page = 0; page < outcome.fresh_pages; ++page)
    time += machine->faults.fresh_page(cpu);
  machine->spend(time);
}

}  // namespace gmplab::platform
