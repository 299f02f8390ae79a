#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <gmplab/errors.hpp>
#include <vector>

#include "runner/point.hpp"

namespace gmplab::runner {

/// What the runner is asked to do.
struct Command {
  enum class Kind : std::uint8_t { list, resolve, run };

  Kind kind;
  /// `run` has exactly one request, and `list` has none.
  std::vector<Request> requests = {};
};

/// Bad input in one of the requests of `resolve`.
struct BadRequest : BadInput {
  BadRequest(const BadInput& cause, std::size_t index) : BadInput(cause), index(index) {}

  std::size_t index;
};

/// Reads one JSON object. Throws BadInput.
Command read_command(std::FILE* input);

}  // namespace gmplab::runner
