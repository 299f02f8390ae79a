#pragma once

#include <cstdint>
#include <gmplab/go.hpp>
#include <optional>
#include <span>

#include "stacks/stack_pool.hpp"

namespace gmplab::core {

/// The G that a stack belongs to.
struct StackOwner {
  std::uint64_t id;
  Site site;
  Stack stack;
};

/// Names the G, its stack's size and the setting that changes it, and aborts. Signal-safe.
[[noreturn]] void report_overflow(const StackOwner& owner);

/// The same for a stack that was overrun some time ago, and may have changed hands since.
[[noreturn]] void report_overrun(Stack stack);
/// Reports an overflow that no guard has stopped, if the run has had one. Whatever is about to end
/// the run calls it first, so that a damaged run gives no result and no other cause. Signal-safe.
void report_any_overrun();

/// While it lives, a fault in the running G's guard is reported as an overflow. Any other fault
/// goes to the handler that was there before. With canaries it also looks for overrun stacks when
/// it is destroyed, and when the process crashes or exits.
class OverflowTrap {
 public:
  /// Called in the signal handler, on the thread that faulted.
  using FindOwner = std::optional<StackOwner> (*)();

  OverflowTrap(const StackPool& stacks, FindOwner running_g);
  OverflowTrap(const OverflowTrap&) = delete;
  OverflowTrap& operator=(const OverflowTrap&) = delete;
  ~OverflowTrap();

 private:
  std::span<const int> signals_;
};

}  // namespace gmplab::core
