#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

namespace gmplab::sim {

/// What kind of memory lies at each address.
///
/// No result may depend on where the host has put anything. So the machine takes note of pages, and
/// of the distance between two lines, only inside a *range*: memory that begins on a page and whose
/// contents the program alone arranges, and which has a gap on either side. Outside the ranges lie
/// static data, threads' stacks and small objects from before the run. Those are aligned to cache
/// lines, and each line stands alone.
class AddressSpace {
 public:
  /// The simulated page size, which does not depend on the host's.
  static constexpr std::size_t page_size = 4096;

  enum class Kind : std::uint8_t {
    /// The first touch of each page is a page fault.
    fresh,
    /// The same, and the page then counts as resident memory.
    region,
    /// It was filled before the run, and lies in the memory of node 0.
    filled,
    /// It is not modelled: constants, thread-local variables, and the data of shared libraries.
    exempt,
    /// The stack of the thread that called `run`, which Linux aligns to only 16 bytes.
    callers_stack,
  };

  struct Page {
    static constexpr std::int16_t untouched = -1;

    std::int16_t home_node = untouched;
    std::int16_t first_cpu = 0;
    /// `Fills::in_pages` of that CPU's last-level cache, at the first touch.
    std::uint32_t touched_at = 0;
  };

  struct Range {
    Page& page_at(std::uintptr_t address) { return pages[(address - start) / page_size]; }

    std::uintptr_t start;
    std::uintptr_t end;
    Kind kind;
    /// The home of its pages. If negative, it is the node that first touches each.
    int node;
    /// Only if it is `fresh` or a `region`.
    std::vector<Page> pages;
  };

  /// Starts with what the process has: its libraries, its stack, and its large objects.
  AddressSpace();

  void add(const void* start, std::size_t bytes, Kind kind, int node = -1);
  void remove(const Range& range) { ranges_.erase(range.end); }
  /// Null if the address is in no range.
  Range* find(std::uintptr_t address);
  /// Whether it is a `thread_local` of the program, and not of a shared library.
  bool is_thread_local(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) - thread_locals_.start < thread_locals_.size;
  }

 private:
  std::map<std::uintptr_t, Range> ranges_;  // By their ends.
  struct {
    std::uintptr_t start, size;
  } thread_locals_{};
};

}  // namespace gmplab::sim
