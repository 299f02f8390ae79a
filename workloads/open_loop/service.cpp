#include "open_loop/service.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>

#include "open_loop/draws.hpp"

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

void check_unused(const workload::Setup& setup) {
  constexpr std::array<std::pair<const char*, const char*>, 4> shape_of{{{"long_share", "bimodal"},
                                                                         {"long_ratio", "bimodal"},
                                                                         {"sigma", "lognormal"},
                                                                         {"alpha", "pareto"}}};
  const std::string& chosen = setup.settings.text("service");
  for (const auto& [key, shape] : shape_of) {
    if (!setup.changed.contains(key) || chosen == shape) continue;
    throw BadInput(fmt::format(
        "workload.{} has no effect on '{}' service; set workload.service={} or leave it out", key,
        chosen, shape));
  }
}

}  // namespace

std::vector<Parameter> Service::parameters(std::string_view mean) {
  return {
      Parameter::duration("mean", mean, "1ns", "10s", "The mean service time of a task"),
      Parameter::choice("service", shape_names(), "The distribution of service times"),
      Parameter::real("long_share", 0.005, 0, 1, "share",
                      "bimodal: the share of tasks that are long"),
      Parameter::real("long_ratio", 100, 1, 1e6, "times",
                      "bimodal: a long task's time over a short one's"),
      Parameter::real("sigma", 1, 0, 4, "", "lognormal: the standard deviation of the logarithm"),
      Parameter::real("alpha", 2.5, 1.05, 100, "", "pareto: the tail index; lower is heavier")};
}

Service::Service(const workload::Setup& setup)
    : mean_(setup.settings.duration("mean")),
      shape_(static_cast<Shape>(shape_index(setup.settings.text("service")))),
      long_share_(setup.settings.real("long_share")),
      long_ratio_(setup.settings.real("long_ratio")),
      sigma_(setup.settings.real("sigma")),
      alpha_(setup.settings.real("alpha")) {
  check_unused(setup);
}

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
