#pragma once

#include "scheduler/sources.hpp"

namespace gmplab::core {

/// Finds the M a G to run and a P to run it on, and sleeps while there is none. The result is empty
/// once the run is over. Called on the M's own stack.
Found find_work(M& m);
/// The first steps of that, for an M that has just run a G. They never give up the P or sleep for
/// work. If the result is empty, `find_work` goes on from there.
Found find_work_nearby(M& m);

/// Makes an M without a P the holder of the one that it was given. Returns the G that came with
/// the P, if one did.
Found accept_assignment(M& m, const Assignment& assignment);

}  // namespace gmplab::core
