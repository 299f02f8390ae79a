#include "scheduler/failure.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>

namespace gmplab::core {

void fail(const std::string& what) {
  fmt::print(stderr, "gmplab: {}\n", what);
  std::abort();
}

void fail(const Scheduler& s, policy::Kind kind, const std::string& what) {
  const std::string key(policy::name_of(kind));
  fail(fmt::format("the {} policy '{}' {}", key, s.config.settings.text(key), what));
}

void fail(const Scheduler& s, policy::Kind kind, const char* what, std::int64_t first,
          std::int64_t second) {
  fail(s, kind, fmt::format(fmt::runtime(what), first, second));
}

void fail_with_exception() {
  try {
    throw;
  } catch (const std::exception& error) {
    fail(fmt::format("a policy or the scheduler threw: {}", error.what()));
  } catch (...) {
    fail("a policy threw something that is not a std::exception");
  }
}

}  // namespace gmplab::core
