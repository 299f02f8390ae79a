#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

namespace gmplab::detail {

/// A G's function, kept inside its descriptor so that spawning does not allocate. To waste no room
/// on padding, it leaves the alignment to the G: its bytes begin one pointer after its start.
class Closure {
 public:
  /// A function that is larger than this goes on the heap.
  static constexpr std::size_t capacity = 80;

  template <class Function>
  void emplace(Function&& function) {
    using Stored = std::decay_t<Function>;
    // NOLINTNEXTLINE(misc-redundant-expression): they are equal only in some instantiations.
    if constexpr (sizeof(Stored) <= capacity && alignof(Stored) <= alignof(std::max_align_t)) {
      new (bytes_.data()) Stored(std::forward<Function>(function));
      consume_ = &consume<Stored>;
    } else {
      emplace([box = std::make_unique<Stored>(std::forward<Function>(function))] { (*box)(); });
    }
  }

  /// Calls the function and destroys it, also when it throws.
  void run() { consume_(bytes_.data(), true); }
  void discard() { consume_(bytes_.data(), false); }

 private:
  template <class Stored>
  static void consume(std::byte* bytes, bool call) {
    const auto destroy = [](Stored* stored) { stored->~Stored(); };
    const std::unique_ptr<Stored, decltype(destroy)> function(
        std::launder(reinterpret_cast<Stored*>(bytes)), destroy);
    if (call) (*function)();
  }

  void (*consume_)(std::byte*, bool);
  static_assert(capacity % alignof(std::max_align_t) == 0);
  std::array<std::byte, capacity> bytes_;
};

/// Moves or copies the caller's function into a closure, without the callee knowing its type.
class ClosureSource {
 public:
  template <class Function>
  static ClosureSource of(Function&& function) {
    return {
        std::addressof(function), [](const void* source, Closure& into) {
          using Pointer = std::remove_reference_t<Function>*;
          into.emplace(std::forward<Function>(*static_cast<Pointer>(const_cast<void*>(source))));
        }};
  }
  template <class Result>
  static ClosureSource of(Result (&function)()) {
    return {reinterpret_cast<const void*>(&function), [](const void* source, Closure& into) {
              into.emplace(reinterpret_cast<Result (*)()>(const_cast<void*>(source)));
            }};
  }

  void fill(Closure& closure) const { fill_(source_, closure); }

 private:
  ClosureSource(const void* source, void (*fill)(const void*, Closure&))
      : source_(source), fill_(fill) {}

  const void* source_;
  void (*fill_)(const void*, Closure&);
};

}  // namespace gmplab::detail
