#include "runner/build.hpp"

#include <fmt/core.h>

#include <fstream>
#include <functional>
#include <sstream>
#include <stdexcept>

namespace gmplab::runner {

std::string build_hash() {
  std::ostringstream bytes;
  if (!(bytes << std::ifstream("/proc/self/exe", std::ios::binary).rdbuf())) {
    throw std::runtime_error("cannot read /proc/self/exe to identify this build");
  }
  return fmt::format("{:016x}", std::hash<std::string_view>{}(bytes.view()));
}

}  // namespace gmplab::runner
