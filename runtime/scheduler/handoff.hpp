#pragma once

#include "scheduler/scheduler.hpp"

namespace gmplab::core {

/// Passes on a P whose M is in a blocking call or tied to a G: to another M if there is a use for
/// one, or else to the idle list. The caller has taken the P, and gives it up here.
void hand_off(Actor& actor, P& p);

}  // namespace gmplab::core
