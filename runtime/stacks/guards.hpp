#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace gmplab::core {

/// Makes the pages below each stack fault, if the kernel can.
///
/// The kind of guard follows from the host and the settings, and never changes. The policy decides
/// how many stacks a run needs, so a guard that changed with their number would slow some policies
/// and not others.
///
/// Any thread may use it. Its atomic is the host's own: a simulated run must not depend on it.
class Guards {
 public:
  enum class Kind : std::uint8_t {
    region,
    mprotect,
    /// The pages stay usable, and an overflow is found afterwards: see gaps.hpp.
    canary
  };

  /// `wanted` is a value of `stack.guard`. Throws BadInput if the kernel cannot give it.
  explicit Guards(const std::string& wanted);

  /// Throws if the kernel has no more guards of this kind to give.
  void install(std::span<std::byte> pages);

  Kind kind() const { return kind_; }
  std::string name() const;

 private:
  const Kind kind_;
  const std::int64_t most_mprotects_;
  std::atomic<std::int64_t> mprotects_{0};
};

}  // namespace gmplab::core
