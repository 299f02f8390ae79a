#pragma once

#include <gmplab/random.hpp>
#include <span>

namespace gmplab::test {

/// A small program whose races the tester explores. It throws if it sees a wrong result.
struct Scenario {
  const char* name;
  void (*root)(Random random);
  /// It ends only if an idle P takes every queued G, which some mixes of policies do not promise.
  bool needs_every_p = false;
};

std::span<const Scenario> scenarios();

}  // namespace gmplab::test
