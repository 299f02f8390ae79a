#pragma once

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <gmplab/time.hpp>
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

/// A negative time becomes zero, since the kernel would refuse it.
inline timespec to_timespec(Duration time) {
  const Duration::rep nanoseconds = std::max(time, Duration(0)).count();
  return {.tv_sec = nanoseconds / 1'000'000'000, .tv_nsec = nanoseconds % 1'000'000'000};
}

}  // namespace gmplab::platform
