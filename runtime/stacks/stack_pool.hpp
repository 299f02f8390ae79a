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

  /// Throws BadInput.
  explicit StackPool(const Settings& settings);
  ~StackPool();

  /// The stack given back last, if it has this size (0 for `stack.size`). Throws std::bad_alloc.
  Stack take(Cache& cache, std::size_t size) {
    if (size != 0 || cache.warm_.empty() || pages_of(cache.warm_.back()).size() != default_size_) {
      return take_slowly(cache, size);
    }
    const Stack stack = cache.warm_.back();
    cache.warm_.pop_back();
    return stack;
  }

  void give(Cache& cache, Stack stack) {
    cache.warm_.push_back(stack);
    if (cache.warm_.size() > cache_limit_) spill(cache);
  }

  /// Returns to the kernel the memory of stacks that have lain unused since the last call.
  /// Any thread may call it; sysmon does, about once a second.
  void trim();

  /// False if the stack has no guard page and has been overrun. Checked after every switch.
  bool intact(Stack stack) const {
    return (stack.size() & unguarded_mark) == 0 || canary_alive(stack);
  }

  /// The weakest guard in use: "region", "mprotect" or "canary".
  std::string guard() const;
  /// After the run: `stacks_created`, `stacks_trimmed`, and `stacks_peak`, the most stacks that
  /// Gs and caches held at once. It exceeds the most that Gs used only by those in other Ps'
  /// caches.
  std::map<std::string, std::uint64_t> counters() const;

 private:
  struct Shared;

  /// A stack without a guard has this many bytes more than its pages, so `intact` looks nothing up.
  static constexpr std::size_t unguarded_mark = 64;
  static std::span<std::byte> pages_of(Stack stack) {
    return stack.subspan(stack.size() & unguarded_mark);
  }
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
};

}  // namespace gmplab::core
