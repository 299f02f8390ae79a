#pragma once

#include "scheduler/state/m.hpp"

// The scheduler's part in solos, which gmplab/detail/solo.hpp explains.

namespace gmplab::core {

/// For an M that is about to sleep or end. Its next update makes it join again.
void leave_company(M& m);
/// For a thread that is about to wake an M, which then finds no solo that it would have to end.
void end_own_solo();

}  // namespace gmplab::core
