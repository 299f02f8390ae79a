#pragma once

#include <gmplab/go.hpp>

#include "scheduler/scheduler.hpp"

namespace gmplab::core {

/// A G that is in no queue yet. Throws BadInput for options that the run cannot meet.
/// It inherits its group and weight from `spawner`, unless that is null.
G& create_g(Actor& actor, const G* spawner, detail::ClosureSource function,
            const GoOptions* options, Site site);

}  // namespace gmplab::core
