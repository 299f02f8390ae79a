#pragma once

#include <cstddef>
#include <cstdint>
#include <gmplab/settings.hpp>
#include <map>
#include <memory>
#include <optional>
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

  /// Throws BadInput.
  explicit StackPool(const Settings& settings);
  ~StackPool();

  /// The stack given back last, if it has this size (0 for `stack.size`). Throws OutOfMemory, or
  /// std::runtime_error if it can have no guard.
  Stack take(Cache& cache, std::size_t size) {
    if (size != 0 || cache.warm_.empty() || cache.warm_.back().size() != default_size_)
        [[unlikely]] {
      return take_slowly(cache, size);
    }
    const Stack stack = cache.warm_.back();
    cache.warm_.pop_back();
    return stack;
  }

  void give(Cache& cache, Stack stack) {
    cache.warm_.push_back(stack);
    if (cache.warm_.size() > cache_limit_) [[unlikely]] {
      spill(cache);
    }
  }

  /// Returns to the kernel the memory of stacks that have lain unused since the last call.
  /// With canaries it also looks for overflows below some stacks, and reports any that it finds.
  /// Any thread may call it; sysmon does, about once a second.
  void trim();

  /// Whether the guards do not fault, so that an overflow has to be looked for.
  bool has_canaries() const { return has_canaries_; }
  /// False if the stack has a canary, and that has been overwritten. Checked after every switch.
  bool intact(const Stack& stack) const {
    if (!has_canaries_) [[likely]] {
      return true;
    }
    return canary_alive(stack);
  }
  /// A stack that has been overrun without a fault, even if its canary was missed. It takes a
  /// system call for each stack that has a canary. Signal-safe.
  std::optional<Stack> first_overrun() const;

  /// "region", "mprotect" or "canary".
  std::string guard() const;
  /// After the run: `stacks_created`, `stacks_trimmed`, and `stacks_peak`, the most stacks that
  /// Gs and caches held at once. It exceeds the most that Gs used only by those in other Ps'
  /// caches.
  std::map<std::string, std::uint64_t> counters() const;

 private:
  struct Shared;

  static bool canary_alive(Stack stack);

  Stack take_slowly(Cache& cache, std::size_t size);
  /// Makes a stack of the top `size` bytes of a new slot, and a guard of the rest.
  Stack furnish(std::span<std::byte> slot, std::size_t size);
  /// Moves the older stacks of a full cache to the shared shelves.
  void spill(Cache& cache);

  std::size_t default_size_;
  std::size_t guard_size_;
  std::size_t cache_limit_;
  std::size_t trim_limit_;
  std::unique_ptr<Shared> shared_;
  bool has_canaries_;
};

}  // namespace gmplab::core
