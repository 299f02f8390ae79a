#pragma once

#include <string>

namespace gmplab::runner {

/// What tells this executable from others.
struct Build {
  /// Of the executable's bytes, so it covers the sources, the plugins and the compiler.
  std::string hash;
  std::string compiler;
  std::string flags;
};

Build this_build();

}  // namespace gmplab::runner
