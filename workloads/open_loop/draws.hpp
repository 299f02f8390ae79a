#pragma once

#include <gmplab/random.hpp>

// The last bit of the C library's log and exp differs between versions and between CPUs. These use
// only operations that IEEE 754 defines exactly, so a seed gives the same traffic everywhere.

namespace gmplab::traffic {

/// The natural logarithm, for `x` above zero. It and `portable_exp` are good to 13 digits.
double portable_log(double x);
/// For `x` within ±700.
double portable_exp(double x);

/// Mean 1.
double draw_exponential(Random& random);
/// Mean 0, variance 1.
double draw_normal(Random& random);

}  // namespace gmplab::traffic
