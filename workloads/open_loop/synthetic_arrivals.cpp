#include "open_loop/synthetic_arrivals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "open_loop/draws.hpp"

namespace gmplab::traffic {
namespace {

constexpr std::int64_t most_tasks = 200'000'000;

void check_one_of(const workload::Setup& setup, const std::string& key, const std::string& other) {
  if (!setup.changed.contains(key) || !setup.changed.contains(other)) return;
  throw BadInput(fmt::format("workload.{} and workload.{} are both set; set only one", key, other));
}

double mean_gap(const workload::Setup& setup, Duration work_per_request) {
  const double rate = setup.settings.real("rate");
  if (rate > 0) return 1e9 / rate;
  return work_per_request.count() / (setup.settings.real("load") * setup.procs);
}

}  // namespace

std::vector<Parameter> SyntheticArrivals::parameters(std::string_view mean) {
  std::vector<Parameter> all{
      Parameter::integer("count", 20'000, 1, most_tasks, "requests", "How many are measured"),
      Parameter::duration("duration", "0", "0", "86400s",
                          "If not 0, measure for this long instead of a count"),
      Parameter::duration("warmup", "10ms", "0", "86400s", "Traffic before the measured requests"),
      Parameter::real("load", 0.5, 0.0001, 100, "share",
                      "The work that arrives, as a share of all Ps' time"),
      Parameter::real("rate", 0, 0, 1e9, "requests/s",
                      "If not 0, arrive at this rate instead of a load"),
      Parameter::choice("spacing", {"poisson", "even"}, "The gaps between arrivals"),
      Parameter::integer("burst", 1, 1, 1'000'000, "requests", "How many arrive at one instant"),
      Parameter::integer("fanout", 1, 1, 100'000, "tasks",
                         "How many tasks a request forks and waits for")};
  for (Parameter& parameter : Service::parameters(mean)) all.push_back(std::move(parameter));
  return all;
}

SyntheticArrivals::SyntheticArrivals(const workload::Setup& setup)
    : seed_(setup.seed),
      service_(setup),
      burst_(setup.settings.count("burst")),
      fanout_(setup.settings.count("fanout")),
      poisson_(setup.settings.text("spacing") == "poisson"),
      warmup_(setup.settings.duration("warmup")),
      duration_(setup.settings.duration("duration")),
      count_(setup.settings.integer("count")),
      gap_(mean_gap(setup, service_.mean() * fanout_)),
      random_(setup.seed, arrival_stream) {
  check_one_of(setup, "count", "duration");
  check_one_of(setup, "load", "rate");
  check_size();
  if (poisson_) advance();
}

void SyntheticArrivals::check_size() const {
  const double measured = duration_ > Duration(0) ? duration_.count() / gap_ : count_;
  const double requests = warmup_.count() / gap_ + measured;
  if (requests * fanout_ > most_tasks) {
    throw BadInput(fmt::format(
        "this traffic has about {:.3g} tasks, warm-up included, and the limit is {}; lower "
        "workload.count, workload.duration, workload.warmup or the rate",
        requests * fanout_, most_tasks));
  }
  const double seconds = (requests + burst_) * gap_ / 1e9;
  if (seconds > longest_traffic.count()) {
    throw BadInput(fmt::format(
        "this traffic lasts about {:.3g} s, and the limit is {} s; raise workload.load or "
        "workload.rate, or lower workload.count",
        seconds, longest_traffic.count()));
  }
}

std::optional<Request> SyntheticArrivals::next() {
  const Duration arrival(std::llround(clock_));
  if (duration_ > Duration(0) ? arrival >= end() : measured_ == count_) return std::nullopt;

  Request request{index_++, arrival, Duration(0)};
  for_each_task(request.index, [&](Duration service) { request.service += service; });
  if (arrival >= warmup_) ++measured_;
  if (index_ % burst_ == 0) advance();
  return request;
}

void SyntheticArrivals::advance() {
  clock_ += gap_ * burst_ * (poisson_ ? draw_exponential(random_) : 1);
}

Duration SyntheticArrivals::end() const {
  if (duration_ > Duration(0)) return warmup_ + duration_;
  // A burst that the count cut short covers its share of the gap after it.
  const Duration next_arrival(std::llround(clock_ + gap_ * (index_ % burst_)));
  return std::max(next_arrival, warmup_ + Duration(1));
}

}  // namespace gmplab::traffic
