#pragma once

#include <cstddef>
#include <gmplab/go.hpp>
#include <gmplab/platform/cost.hpp>
#include <vector>

namespace gmplab {

/// One `T` for each P. Gs can keep a tally in it without a lock or a shared cache line, either
/// of which would become the thing that is measured.
template <class T>
class PerP {
 public:
  explicit PerP(int procs) : slots_(static_cast<std::size_t>(procs)) {}

  /// The calling G's, until its next call of the runtime.
  T& local() { return slots_[current_p()].value; }

  /// Unless `T` is atomic, call these two only once the Gs that write have been waited for.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Slot& slot : slots_) visit(slot.value);
  }
  /// Adds the values with `+=`.
  T sum() const {
    T total{};
    for_each([&](const T& value) { total += value; });
    return total;
  }

 private:
  /// Two lines, since many CPUs fetch them in pairs.
  struct alignas(2 * platform::cache_line) Slot {
    T value{};
  };

  std::vector<Slot> slots_;
};

}  // namespace gmplab
