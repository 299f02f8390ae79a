#pragma once

#include <atomic>
#include <cstddef>
#include <gmplab/detail/runtime_call.hpp>
#include <gmplab/go.hpp>
#include <gmplab/platform/cost.hpp>
#include <utility>
#include <vector>

namespace gmplab {

/// One `T` for each P. Gs can keep a tally in it without a lock or a shared cache line, either
/// of which would become the thing that is measured.
///
/// A G that is stopped by force keeps its value, since it may be in the middle of changing it, and
/// its P goes on with a spare one. So there can be more values than Ps.
template <class T>
class PerP {
 public:
  explicit PerP(int procs) : slots_(static_cast<std::size_t>(procs)) {}
  PerP(const PerP& other) : slots_(other.slots_) {
    for (const Spare* spare = other.spares_; spare != nullptr; spare = spare->older) {
      spares_ = new Spare{spare->slot, spare->tally, spares_};
    }
  }
  PerP(PerP&& other) noexcept
      : slots_(std::move(other.slots_)), spares_(other.spares_.exchange(nullptr)) {}
  PerP& operator=(PerP other) noexcept {
    slots_.swap(other.slots_);
    spares_ = other.spares_.exchange(spares_);
    return *this;
  }
  ~PerP() {
    for (Spare* spare = spares_; spare != nullptr;) delete std::exchange(spare, spare->older);
  }

  /// The calling G's, until its next call of the runtime.
  T& local() {
    const int tally = detail::running_thread("gmplab::PerP::local").tally;
    return std::cmp_less(tally, slots_.size()) ? slots_[tally].value : spare_for(tally);
  }

  /// Unless `T` is atomic, call these two only once the Gs that write have been waited for.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Slot& slot : slots_) visit(slot.value);
    for (const Spare* spare = spares_; spare != nullptr; spare = spare->older) {
      visit(spare->slot.value);
    }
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
  struct Spare {
    Slot slot;
    int tally;
    Spare* older;
  };

  /// One thread at a time has a tally's number, so no two add the same.
  [[gnu::noinline, gnu::cold]] T& spare_for(int tally) {
    for (Spare* spare = spares_; spare != nullptr; spare = spare->older) {
      if (spare->tally == tally) return spare->slot.value;
    }
    auto* added = new Spare{{}, tally, spares_};
    while (!spares_.compare_exchange_weak(added->older, added)) continue;
    return added->slot.value;
  }

  std::vector<Slot> slots_;
  std::atomic<Spare*> spares_{nullptr};
};

}  // namespace gmplab
