#pragma once

#include <cstddef>
#include <cstdint>
#include <gmplab/settings.hpp>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace gmplab::core {

/// The usable bytes of a stack. Its guard lies just below.
using Stack = std::span<std::byte>;

/// A run's stacks: reserved address space that is backed a page at a time. The destructor frees
/// them all, whether or not they were given back.
class StackPool {
 public:
  /// One P's warm stacks. Only that P's holder may use it.
  class Cache {
    friend StackPool;
    std::vector<Stack> warm_;
  };

  /// The settings whose keys start with "stack.".
  static std::vector<Parameter> parameters();

  explicit StackPool(const Settings& settings);
  ~StackPool();

  /// The stack given back last, if it has this size (0 for `stack.size`). Throws std::bad_alloc.
  Stack take(Cache& cache, std::size_t size);
  void give(Cache& cache, Stack stack);

  /// Returns to the kernel the memory of stacks that have lain unused since the last call.
  /// Any thread may call it; sysmon does, about once a second.
  void trim();

  /// False if the stack has no guard page and has been overrun. Checked after every switch.
  bool intact(Stack stack) const;

  /// The weakest guard in use: "region", "mprotect" or "canary".
  std::string guard() const;
  /// `stacks_created`, `stacks_peak` and `stacks_trimmed`.
  std::map<std::string, std::uint64_t> counters() const;

 private:
  struct Shared;
  std::unique_ptr<Shared> shared_;
};

}  // namespace gmplab::core
