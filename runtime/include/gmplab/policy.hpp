#pragma once

// Everything that a policy needs. docs/policies.md is the guide.

#include <gmplab/atomic.hpp>
#include <gmplab/errors.hpp>
#include <gmplab/policy/handoff.hpp>
#include <gmplab/policy/placement.hpp>
#include <gmplab/policy/preempt.hpp>
#include <gmplab/policy/queue.hpp>
#include <gmplab/policy/spin.hpp>
#include <gmplab/policy/steal.hpp>
