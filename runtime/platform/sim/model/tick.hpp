#pragma once

#include <cstdint>
#include <gmplab/time.hpp>

namespace gmplab::sim {

/// Virtual time, in nanoseconds.
using Tick = std::int64_t;

/// A time in 1,024ths of a tick, for the costs of single instructions.
using Fine = std::int64_t;
inline constexpr int fine_bits = 10;

constexpr Fine fine(Tick ticks) { return ticks << fine_bits; }

/// Takes the whole ticks out of `time`.
constexpr Tick take_ticks(Fine& time) {
  const Tick whole = time >> fine_bits;
  time -= fine(whole);
  return whole;
}

inline constexpr Tick no_tick = never.time_since_epoch().count();

/// Every run starts here and not at zero, which a program may use to mean "not set".
inline constexpr Tick boot_tick = 1'000'000'000;

/// `start + wait`, or `no_tick` where that would overflow. Neither is negative.
constexpr Tick after(Tick start, Tick wait) {
  return wait >= no_tick - start ? no_tick : start + wait;
}

}  // namespace gmplab::sim
