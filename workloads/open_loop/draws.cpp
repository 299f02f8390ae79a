#include "open_loop/draws.hpp"

#include <cmath>
#include <numbers>

namespace gmplab::traffic {

using std::numbers::ln2;

// With x = m 2^e and s = (m - 1) / (m + 1), log x = e log 2 + 2 (s + s^3/3 + s^5/5 + ...).
double portable_log(double x) {
  int e = 0;
  double m = std::frexp(x, &e);
  if (m < std::numbers::sqrt2 / 2) {
    m *= 2;
    --e;
  }
  const double s = (m - 1) / (m + 1);
  double series = 0;
  for (int odd = 19; odd > 0; odd -= 2) series = series * (s * s) + 1.0 / odd;
  return e * ln2 + 2 * s * series;
}

// With x = k log 2 + r, exp x = 2^k (1 + r + r^2/2! + ...).
double portable_exp(double x) {
  const double k = std::round(x / ln2);
  const double r = x - k * ln2;
  double series = 1;
  for (int term = 13; term > 0; --term) series = 1 + series * (r / term);
  return std::ldexp(series, static_cast<int>(k));
}

double draw_exponential(Random& random) { return -portable_log(1 - random.uniform()); }

// Marsaglia's polar method.
double draw_normal(Random& random) {
  for (;;) {
    const double x = 2 * random.uniform() - 1;
    const double y = 2 * random.uniform() - 1;
    const double square = x * x + y * y;
    if (square > 0 && square < 1) return x * std::sqrt(-2 * portable_log(square) / square);
  }
}

}  // namespace gmplab::traffic
