#pragma once

#include <stdexcept>

namespace gmplab {

/// A name, setting or file that cannot be used. The message names the cause and what is allowed.
class BadInput : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// Every G is parked and nothing can wake one. The message lists the Gs and what they wait for.
class Deadlock : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace gmplab
