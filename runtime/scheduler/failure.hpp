#pragma once

#include <string>

#include "scheduler/scheduler.hpp"

// Each of these reports why the scheduler can no longer be trusted, and aborts the process. A crash
// leaves no wrong number behind.

namespace gmplab::core {

[[noreturn, gnu::cold]] void fail(const std::string& what);
/// For a hook's wrong answer. It prints "the steal policy 'mine' ", say, and then `what`.
[[noreturn, gnu::cold]] void fail(const Scheduler& s, policy::Kind kind, const std::string& what);
/// The same, with two numbers to fill the `{}` of `what`.
[[noreturn, gnu::cold]] void fail(const Scheduler& s, policy::Kind kind, const char* what,
                                  std::int64_t first, std::int64_t second = 0);
/// For a `catch` block in the scheduler, which is in no state to go on once a hook has thrown.
[[noreturn, gnu::cold]] void fail_with_exception();

}  // namespace gmplab::core
