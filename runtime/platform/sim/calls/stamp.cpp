#include <gmplab/platform/stamp.hpp>

#include "platform/sim/simulation.hpp"

namespace gmplab::platform {

Time stamp() noexcept {
  const sim::Simulation* machine = sim::Simulation::live();
  return machine != nullptr ? Time(Duration(machine->self().clock)) : Clock::now();
}

bool watching_is_free() { return true; }

}  // namespace gmplab::platform
