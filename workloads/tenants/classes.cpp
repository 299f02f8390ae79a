#include "tenants/classes.hpp"

#include <fmt/format.h>

#include <cmath>

#include "open_loop/draws.hpp"

namespace gmplab::traffic {
namespace {

constexpr double most_requests = 100'000'000;

// Streams of `Random`, numbered far from those that the runtime gives its Ps.
constexpr std::uint64_t arrival_stream = std::uint64_t{1} << 49U;
constexpr std::uint64_t first_class_stream = arrival_stream + 1;

std::vector<Parameter> class_parameters(double load, const char* mean, const char* target,
                                        int priority) {
  std::vector<Parameter> all{
      Parameter::real("load", load, 0, 100, "share",
                      "The work that arrives, as a share of all Ps' time"),
      Parameter::duration("mean", mean, "10ns", "10s", "The mean service time"),
      Parameter::choice("service", {"fixed", "exponential"}, "The distribution of service times"),
      Parameter::duration("target", target, "1ns", "3600s",
                          "The latency to meet, which is also each request's deadline")};
  for (Parameter& parameter : Tenant::parameters(priority)) all.push_back(std::move(parameter));
  return all;
}

}  // namespace

std::vector<Parameter> Tenant::parameters(int priority) {
  return {Parameter::integer("weight", 1, 1, max_weight, "shares", "The weight of its group"),
          Parameter::integer("priority", priority, -1000, 1000, "rank", "Higher is more urgent")};
}

Tenant::Tenant(const Settings& settings, std::string name, int group)
    : name(std::move(name)),
      options{.priority = settings.count(this->name + ".priority"),
              .group = group,
              .weight = settings.count(this->name + ".weight")} {}

RequestClass::RequestClass(const workload::Setup& setup, const std::string& name, int group)
    : Tenant(setup.settings, name, group),
      mean(setup.settings.duration(name + ".mean")),
      is_exponential(setup.settings.text(name + ".service") == "exponential"),
      target(setup.settings.duration(name + ".target")),
      rate(setup.settings.real(name + ".load") * setup.procs / static_cast<double>(mean.count())) {}

std::vector<Parameter> ClassArrivals::parameters() {
  std::vector<Parameter> all{
      Parameter::duration("duration", "100ms", "1us", "3600s", "How long the traffic is measured"),
      Parameter::duration("warmup", "10ms", "0", "3600s", "Traffic before that")};
  for (const auto& own : {with_prefix("short", class_parameters(0.3, "5us", "50us", 1)),
                          with_prefix("long", class_parameters(0, "500us", "5ms", 0))}) {
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

ClassArrivals::ClassArrivals(const workload::Setup& setup)
    : seed_(setup.seed),
      classes_{RequestClass(setup, "short", 0), RequestClass(setup, "long", 1)},
      rate_(classes_[0].rate + classes_[1].rate),
      warmup_(setup.settings.duration("warmup")),
      end_(warmup_ + setup.settings.duration("duration")),
      random_(setup.seed, arrival_stream) {
  if (rate_ == 0) {
    throw BadInput(
        "workload.short.load and workload.long.load are both 0, so there are no requests");
  }
  if (const double requests = rate_ * static_cast<double>(end_.count()); requests > most_requests) {
    throw BadInput(
        fmt::format("this traffic has about {:.3g} requests, and the limit is {:.3g}; lower "
                    "workload.duration or a load",
                    requests, most_requests));
  }
}

std::optional<Request> ClassArrivals::next() {
  clock_ += draw_exponential(random_) / rate_;
  if (clock_ >= static_cast<double>(end_.count())) return std::nullopt;
  Request request{index_++, Duration(static_cast<std::int64_t>(clock_)), Duration(0)};
  const RequestClass& its = class_of(request);
  const double factor = its.is_exponential ? draw_exponential(random_) : 1;
  request.service = Duration(std::llround(factor * static_cast<double>(its.mean.count())));
  return request;
}

const RequestClass& ClassArrivals::class_of(const Request& request) const {
  const double draw = Random(seed_, first_class_stream + request.index).uniform();
  return classes_[draw * rate_ < classes_[0].rate ? 0 : 1];
}

}  // namespace gmplab::traffic
