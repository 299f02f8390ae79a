#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace gmplab::core {

/// Makes the pages below each stack fault, by the best means that the kernel has left.
/// Any thread may use it. Its atomics are the host's own: a simulated run must not depend on them.
class Guards {
 public:
  /// `wanted` is a value of `stack.guard`. Throws BadInput if the kernel cannot give it.
  explicit Guards(const std::string& wanted);

  /// False if the pages stay usable, so that the stack above them needs a canary.
  bool install(std::span<std::byte> pages);

  /// The weakest kind so far.
  std::string name() const;

 private:
  enum class Kind : std::uint8_t { region, mprotect, canary };

  std::atomic<Kind> kind_;
  std::atomic<std::int64_t> mprotects_left_;
};

}  // namespace gmplab::core
