#pragma once

#include <cerrno>
#include <utility>

namespace gmplab::platform {

/// What the call returns, or else its negated errno. The caller's own errno stays as it was.
template <class Call, class... Arguments>
auto system_call(Call call, Arguments... arguments) {
  const int saved = errno;
  const auto result = call(arguments...);
  const int error = std::exchange(errno, saved);
  return result < 0 ? -error : result;
}

}  // namespace gmplab::platform
