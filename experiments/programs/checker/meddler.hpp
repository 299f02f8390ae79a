#pragma once

#include <gmplab/random.hpp>

namespace gmplab::check {

/// Makes the run's placement policy take one action at random in each tick, with no regard for
/// sense. It is for testing the core, whose invariants must hold whatever a policy does.
void add_meddler(Random random);

}  // namespace gmplab::check
