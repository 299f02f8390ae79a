// Reading the clock, and moving it on by `charge`.

#include <algorithm>
#include <gmplab/platform/sim.hpp>
#include <gmplab/platform/stamp.hpp>
#include <utility>

#include "platform/sim/simulation.hpp"

namespace gmplab::platform {
namespace {

using sim::Simulation;

[[gnu::noinline]] void page_fault(Simulation& machine, Cost cost) {
  sim::Fiber& caller = machine.enter();
  caller.clock += machine.faults.take(cost, caller.cpu);
}

}  // namespace

void charge(Cost cost) {
  Simulation* machine = Simulation::live();
  if (machine == nullptr) return;
  if (cost == Cost::fresh_page || cost == Cost::fresh_stack) return page_fault(*machine, cost);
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
  machine->spend(machine->model.computed(std::max<sim::Tick>(time.count(), 0)));
}

Time stamp() noexcept {
  const Simulation* machine = Simulation::live();
  return machine != nullptr ? Time(Duration(machine->self().clock)) : Clock::now();
}

bool watching_is_free() { return true; }

}  // namespace gmplab::platform

gmplab::Time gmplab::Clock::now() noexcept {
  if (sim::Simulation* machine = sim::Simulation::live()) {
    sim::Tick& clock = machine->enter_ahead().clock;
    return Time(Duration(std::exchange(clock, clock + machine->model.cpu.clock)));
  }
  const sim::Simulation* machine = sim::Simulation::present();
  return Time(Duration(machine != nullptr ? machine->now() : sim::boot_tick));
}
