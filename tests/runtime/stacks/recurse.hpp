#pragma once

#include <array>
#include <cstddef>

namespace gmplab::test {

/// Uses about a kibibyte of stack for each level.
[[gnu::noinline]] inline int recurse(std::size_t levels) {
  std::array<volatile char, 1024> frame;
  for (volatile char& byte : frame) byte = 1;
  return levels == 0 ? 0 : recurse(levels - 1) + frame.back();
}

}  // namespace gmplab::test
