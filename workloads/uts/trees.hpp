#pragma once

#include <gmplab/workload.hpp>
#include <optional>
#include <string_view>
#include <vector>

#include "uts/growth.hpp"

namespace gmplab::unbalanced {

/// One of the benchmark's standard trees, or the user's own, which has no name.
struct Tree {
  static std::vector<Parameter> parameters();
  /// Throws BadInput.
  static Tree choose(const workload::Setup& setup);

  std::string_view name;
  Growth growth;
  std::optional<Size> published = {};
};

}  // namespace gmplab::unbalanced
