#pragma once

#include <array>
#include <gmplab/go.hpp>
#include <gmplab/workload.hpp>
#include <string>
#include <vector>

#include "open_loop/arrivals.hpp"

namespace gmplab::traffic {

/// What a tenant tells the scheduler about each of its Gs. Its group is its number.
struct Tenant {
  static std::vector<Parameter> parameters(int priority);
  Tenant(const Settings& settings, std::string name, int group);

  std::string name;
  GoOptions options;
};

/// A tenant that serves requests.
struct RequestClass : Tenant {
  RequestClass(const workload::Setup& setup, const std::string& name, int group);

  Duration mean;
  bool is_exponential;
  /// The latency beyond which a request has missed its target.
  Duration target;
  /// How many of its requests arrive in a nanosecond.
  double rate;
};

/// The requests of all classes: for each a Poisson process, which follows from the seed alone.
class ClassArrivals final : public Arrivals {
 public:
  static constexpr int classes = 2;

  static std::vector<Parameter> parameters();
  /// Throws BadInput.
  explicit ClassArrivals(const workload::Setup& setup);

  std::unique_ptr<Arrivals> copy() const override { return std::make_unique<ClassArrivals>(*this); }
  std::optional<Request> next() override;
  Duration end() const override { return end_; }
  Duration warmup() const override { return warmup_; }
  double burst() const override { return 1; }
  Duration mean_service() const override { return classes_.front().mean; }

  const std::array<RequestClass, classes>& all() const { return classes_; }
  const RequestClass& class_of(const Request& request) const;

 private:
  std::uint64_t seed_;
  std::array<RequestClass, classes> classes_;
  double rate_;
  Duration warmup_;
  Duration end_;

  Random random_;
  std::int64_t index_ = 0;
  /// The last arrival, in nanoseconds.
  double clock_ = 0;
};

}  // namespace gmplab::traffic
