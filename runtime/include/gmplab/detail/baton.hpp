#pragma once

#include <cstdint>
#include <gmplab/detail/park.hpp>

namespace gmplab::detail {

/// Passes once from a giver to a taker, with no lock. Either may walk away instead, and whichever
/// of the two is done with it last is told so, and may free it.
class Baton {
 public:
  // The giver calls one of these two. True if the taker has walked away.

  /// Only a G may call it.
  [[nodiscard]] bool pass() {
    const std::uintptr_t before = state_.exchange(passed, std::memory_order_acq_rel);
    if (before > refused) {
      const RuntimeCall call;
      ready(*reinterpret_cast<core::G*>(before));  // NOLINT(*-int-to-ptr)
    }
    return before == refused;
  }
  [[nodiscard]] bool drop() {
    return state_.exchange(dropped, std::memory_order_acq_rel) == refused;
  }

  // The taker's.

  bool is_passed() const { return state_.load(std::memory_order_acquire) == passed; }
  /// Parks the calling G until it is passed. Throws std::logic_error for any other caller.
  void wait(WaitReason reason);
  /// True if the giver is done with it.
  [[nodiscard]] bool refuse() {
    const std::uintptr_t before = state_.exchange(refused, std::memory_order_acq_rel);
    return before == passed || before == dropped;
  }

  /// For the scheduler, once the G counts as waiting. False if it was passed meanwhile.
  bool leave_waiting(core::G& g) {
    // It may name a G that an earlier run abandoned.
    std::uintptr_t before = state_.load(std::memory_order_acquire);
    if (before == dropped) return true;
    return before != passed &&
           state_.compare_exchange_strong(before, reinterpret_cast<std::uintptr_t>(&g),
                                          std::memory_order_acq_rel);
  }

 private:
  /// Any other value is the address of the waiting G.
  static constexpr std::uintptr_t held = 0, passed = 1, dropped = 2, refused = 3;

  SoloAtomic<std::uintptr_t> state_{held};
};

}  // namespace gmplab::detail
