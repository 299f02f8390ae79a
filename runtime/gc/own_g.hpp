#pragma once

#include <mutex>

#include "scheduler/spawn.hpp"

// The collector's own Gs. They never exit, and rest outside the run queues until they are needed.

namespace gmplab::gc {

/// A G that rests already, although it has never run. It takes no stack until it does.
template <class Function>
core::G& make_resting_g(core::Actor& actor, Function function, Site site = Site::here()) {
  core::G& g = core::create_g(actor, nullptr, detail::ClosureSource::of(function), nullptr, site);
  g.waits_for = detail::WaitReason::collector;
  g.activity = core::Activity::collector;
  return g;
}

/// Parks the caller, and releases the lock under which it will be found.
inline void rest(std::unique_lock<detail::Lock>& held) {
  const detail::RuntimeCall call;
  detail::park(*held.release(), detail::WaitReason::collector);
}

}  // namespace gmplab::gc
