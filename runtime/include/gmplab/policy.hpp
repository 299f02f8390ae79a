#pragma once

// Everything that a policy needs. docs/guides/policies.md is the guide.

#include <gmplab/atomic.hpp>
#include <gmplab/errors.hpp>
#include <gmplab/policy/actions.hpp>
#include <gmplab/policy/bases/capped_handoff.hpp>
#include <gmplab/policy/bases/dispatched_queues.hpp>
#include <gmplab/policy/bases/forcing_preempt.hpp>
#include <gmplab/policy/bases/inbox_queues.hpp>
#include <gmplab/policy/bases/local_queues.hpp>
#include <gmplab/policy/bases/one_queue.hpp>
#include <gmplab/policy/bases/ranked_queue.hpp>
#include <gmplab/policy/bases/tunable_spin.hpp>
#include <gmplab/policy/bases/tunable_steal.hpp>
#include <gmplab/policy/deque.hpp>
#include <gmplab/policy/handoff.hpp>
#include <gmplab/policy/heap.hpp>
#include <gmplab/policy/interval.hpp>
#include <gmplab/policy/placement.hpp>
#include <gmplab/policy/preempt.hpp>
#include <gmplab/policy/queue.hpp>
#include <gmplab/policy/random_order.hpp>
#include <gmplab/policy/spin.hpp>
#include <gmplab/policy/steal.hpp>
#include <gmplab/solo_atomic.hpp>
#include <gmplab/work.hpp>
