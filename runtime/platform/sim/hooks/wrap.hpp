#pragma once

/// Defines what a simulated program calls in place of the library's function `name`, which is then
/// `__real_name`. The build finds these lines, and passes `--wrap=name` to the linker for each.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define GMPLAB_WRAP(name, Result, parameters) \
  extern "C" Result __real_##name parameters; \
  extern "C" Result __wrap_##name parameters
// NOLINTEND(bugprone-macro-parentheses)
