#pragma once

#include <string>

namespace gmplab::runner {

/// Of the executable's bytes, so it covers the sources, the plugins and the compiler.
std::string build_hash();

}  // namespace gmplab::runner
