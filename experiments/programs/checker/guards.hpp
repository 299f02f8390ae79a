#pragma once

// A guard stands between the core and a policy or a container. It passes every call on, and ends
// the trial at the first answer that breaks a rule of the interface.

#include <gmplab/policy/containers.hpp>
#include <memory>

#include "checker/hook.hpp"

namespace gmplab::check {

/// Puts a guard around every registered policy.
void guard_policies();

std::unique_ptr<policy::LocalQueue> guarded(std::unique_ptr<policy::LocalQueue> queue,
                                            const Author& author, int p);
std::unique_ptr<policy::SharedQueue> guarded(std::unique_ptr<policy::SharedQueue> queue,
                                             const Author& author, int index);

}  // namespace gmplab::check
