#include "traffic/service.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "traffic/draws.hpp"

namespace gmplab::traffic {
namespace {

/// A heavy tail has no end, but a sum of durations must not overflow.
constexpr Duration longest = std::chrono::hours(1);

std::vector<std::string> shape_names() {
  return {"exponential", "fixed", "bimodal", "lognormal", "pareto"};
}

auto shape_index(const std::string& name) {
  const auto names = shape_names();
  return std::find(names.begin(), names.end(), name) - names.begin();
}

}  // namespace

std::vector<Parameter> Service::parameters() {
  return {
      Parameter::duration("mean", "20us", "1ns", "10s", "The mean service time of a task"),
      Parameter::choice("service", shape_names(), "The distribution of service times"),
      Parameter::real("long_share", 0.005, 0, 1, "share",
                      "bimodal: the share of tasks that are long"),
      Parameter::real("long_ratio", 100, 1, 1e6, "times",
                      "bimodal: a long task's time over a short one's"),
      Parameter::real("sigma", 1, 0, 4, "", "lognormal: the standard deviation of the logarithm"),
      Parameter::real("alpha", 2.5, 1.05, 100, "", "pareto: the tail index; lower is heavier")};
}

Service::Service(const Settings& settings)
    : mean_(settings.duration("mean")),
      shape_(static_cast<Shape>(shape_index(settings.text("service")))),
      long_share_(settings.real("long_share")),
      long_ratio_(settings.real("long_ratio")),
      sigma_(settings.real("sigma")),
      alpha_(settings.real("alpha")) {}

Duration Service::draw(Random& random) const {
  const double ticks = draw_with_mean_one(random) * mean_.count();
  return Duration(std::llround(std::min<double>(ticks, longest.count())));
}

double Service::draw_with_mean_one(Random& random) const {
  switch (shape_) {
    case Shape::exponential:
      return draw_exponential(random);
    case Shape::bimodal:
      return (random.uniform() < long_share_ ? long_ratio_ : 1) /
             (1 + long_share_ * (long_ratio_ - 1));
    case Shape::lognormal:
      return portable_exp(sigma_ * draw_normal(random) - sigma_ * sigma_ / 2);
    case Shape::pareto:
      return (alpha_ - 1) / alpha_ * portable_exp(draw_exponential(random) / alpha_);
    case Shape::fixed:
      break;
  }
  return 1;
}

}  // namespace gmplab::traffic
