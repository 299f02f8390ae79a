#pragma once

#include <cstdint>
#include <gmplab/random.hpp>
#include <gmplab/time.hpp>
#include <gmplab/workload.hpp>
#include <optional>
#include <vector>

#include "open_loop/arrivals.hpp"
#include "open_loop/service.hpp"

namespace gmplab::traffic {

/// Traffic that is drawn at random, and follows from the settings and the seed alone.
class SyntheticArrivals final : public Arrivals {
 public:
  /// `mean` is the default of the mean service time.
  static std::vector<Parameter> parameters(std::string_view mean);
  /// Throws BadInput.
  explicit SyntheticArrivals(const workload::Setup& setup);

  std::unique_ptr<Arrivals> copy() const override {
    return std::make_unique<SyntheticArrivals>(*this);
  }
  std::optional<Request> next() override;
  Duration end() const override;
  Duration warmup() const override { return warmup_; }
  double burst() const override { return burst_; }
  Duration mean_service() const override { return service_.mean(); }

  int fanout() const { return fanout_; }

  /// Calls `visit` with the service time of each task of a request.
  template <class Visit>
  void for_each_task(std::int64_t index, Visit visit) const {
    Random random(seed_, first_service_stream + index);
    for (int task = 0; task < fanout_; ++task) visit(service_.draw(random));
  }

  /// Random numbers apart from the traffic's, for choices that depend on the scheduler.
  static Random spare_random(std::uint64_t seed) { return Random(seed, spare_stream); }

 private:
  // Streams of `Random`, numbered far from those that the runtime gives its Ps.
  static constexpr std::uint64_t arrival_stream = std::uint64_t{1} << 48U;
  static constexpr std::uint64_t spare_stream = arrival_stream + 1;
  static constexpr std::uint64_t first_service_stream = arrival_stream + 2;

  void check_size() const;
  void advance();

  std::uint64_t seed_;
  Service service_;
  int burst_;
  int fanout_;
  bool poisson_;
  Duration warmup_;
  /// Zero if it is `count_` that ends the plan.
  Duration duration_;
  std::int64_t count_;
  /// The mean time between requests, in nanoseconds.
  double gap_;

  Random random_;
  std::int64_t index_ = 0;
  std::int64_t measured_ = 0;
  /// The next arrival, in nanoseconds. It is not rounded, so rounding does not add up.
  double clock_ = 0;
};

}  // namespace gmplab::traffic
