#pragma once

#include <cstdint>
#include <gmplab/time.hpp>

namespace gmplab::sim {

/// Virtual time, in nanoseconds.
using Tick = std::int64_t;

inline constexpr Tick no_tick = never.time_since_epoch().count();

/// Every run starts here and not at zero, which a program may use to mean "not set".
inline constexpr Tick boot_tick = 1'000'000'000;

/// `start + wait`, or `no_tick` where that would overflow. Neither is negative.
constexpr Tick after(Tick start, Tick wait) {
  return wait >= no_tick - start ? no_tick : start + wait;
}

}  // namespace gmplab::sim
