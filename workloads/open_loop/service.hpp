#pragma once

#include <gmplab/random.hpp>
#include <gmplab/settings.hpp>
#include <gmplab/time.hpp>
#include <gmplab/workload.hpp>
#include <vector>

namespace gmplab::traffic {

/// The distribution of a task's service time. Every shape is scaled to the same mean.
class Service {
 public:
  static std::vector<Parameter> parameters(std::string_view mean);
  /// Throws BadInput.
  explicit Service(const workload::Setup& setup);

  Duration mean() const { return mean_; }
  Duration draw(Random& random) const;

 private:
  /// In the order of the parameter's choices.
  enum class Shape { exponential, fixed, bimodal, lognormal, pareto };

  double draw_with_mean_one(Random& random) const;

  Duration mean_;
  Shape shape_;
  double long_share_;
  double long_ratio_;
  double sigma_;
  double alpha_;
};

}  // namespace gmplab::traffic
