#pragma once

#include <cstdint>
#include <gmplab/settings.hpp>

namespace gmplab::gc {

/// The run's "gc." settings, looked up once. parameters.cpp says what each means.
struct Tuning {
  explicit Tuning(const Settings& settings);

  double growth;
  std::int64_t min_heap;
  double trigger;
  double worker_share;
  bool idle_marking;
  Duration forced_period;
  int batch;
  Duration allocate_cost;
  Duration mark_cost;
  Duration sweep_cost;
};

}  // namespace gmplab::gc
