#pragma once

// Everything that a program needs. docs/guides/programs.md is the guide.

#include <chrono>
#include <gmplab/atomic.hpp>
#include <gmplab/blocking.hpp>
#include <gmplab/chan.hpp>
#include <gmplab/chan_timer.hpp>
#include <gmplab/cond.hpp>
#include <gmplab/g_local.hpp>
#include <gmplab/gc.hpp>
#include <gmplab/go.hpp>
#include <gmplab/join_handle.hpp>
#include <gmplab/mutex.hpp>
#include <gmplab/net.hpp>
#include <gmplab/once.hpp>
#include <gmplab/outside.hpp>
#include <gmplab/per_p.hpp>
#include <gmplab/random.hpp>
#include <gmplab/region.hpp>
#include <gmplab/run.hpp>
#include <gmplab/rw_mutex.hpp>
#include <gmplab/select.hpp>
#include <gmplab/semaphore.hpp>
#include <gmplab/solo_atomic.hpp>
#include <gmplab/ticker.hpp>
#include <gmplab/timer.hpp>
#include <gmplab/wait_group.hpp>
#include <gmplab/work.hpp>
#include <mutex>
#include <optional>
#include <shared_mutex>
