#pragma once

#include <cstdint>
#include <gmplab/go.hpp>
#include <optional>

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

/// While it lives, a fault in the running G's guard is reported as an overflow. Any other fault
/// goes to the handler that was there before.
class OverflowTrap {
 public:
  /// Called in the signal handler, on the thread that faulted.
  using FindOwner = std::optional<StackOwner> (*)();

  explicit OverflowTrap(FindOwner running_g);
  OverflowTrap(const OverflowTrap&) = delete;
  OverflowTrap& operator=(const OverflowTrap&) = delete;
  ~OverflowTrap();
};

}  // namespace gmplab::core
