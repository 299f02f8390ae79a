#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <gmplab/platform/memory.hpp>
#include <map>
#include <string>
#include <vector>

#include "platform/sim/model/layout.hpp"
#include "platform/sim/model/model.hpp"

namespace gmplab::sim {

/// The time for misses that do not depend on each other: the slowest in full, and the others
/// `overlap` at a time.
class OverlappedMisses {
 public:
  void add(Tick latency) {
    sum_ += latency;
    slowest_ = std::max(slowest_, latency);
  }
  Tick time(int overlap) const { return sum_ == 0 ? 0 : slowest_ + (sum_ - slowest_) / overlap; }

 private:
  Tick sum_ = 0;
  Tick slowest_ = 0;
};

/// The price of `touch`. Unlike `Caches`, it models a capacity and a home node for each page, and
/// has no queues or sets of readers: each line remembers only the CPU that used it last. A cache is
/// first in, first out: a line stays until a whole cache's worth of others has come in.
class Regions {
 public:
  /// The simulated page size, which does not depend on the host's.
  static constexpr std::size_t page_size = 4096;
  static std::uintptr_t page_of(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) / page_size;
  }

  struct TouchCost {
    Tick time = 0;  ///< Without the page faults.
    std::size_t fresh_pages = 0;
  };

  Regions(const Layout& layout, const Model& model);

  /// A negative `node` leaves each page's home to its first touch.
  void add(const std::byte* start, std::size_t bytes, int node);
  /// Returns how many of its pages had been touched.
  std::size_t remove(const std::byte* start);
  TouchCost touch(const std::byte* start, std::size_t bytes, int cpu);

  void report(std::map<std::string, std::uint64_t>& counters) const;

 private:
  struct Use {
    int cpu;
    std::uint32_t private_fills;  // The fill counts of that CPU's caches when the line came in.
    std::uint32_t shared_fills;
  };
  struct Page {
    int home = 0;
    std::vector<Use> lines;  // Empty until the first touch.
  };
  struct Region {
    int node;
    std::vector<Page> pages;
  };
  enum class Source : std::uint8_t { own_cache, near_cache, remote_cache, memory, remote_memory };

  Source find(const Use& last, int home, int cpu) const;
  Tick latency(Source source, const Use& last, int cpu) const;

  const Layout& layout_;
  const Model& model_;
  std::map<const std::byte*, Region> regions_;
  std::vector<std::uint32_t> private_fills_;  // Lines brought in, by core. They may wrap.
  std::vector<std::uint32_t> shared_fills_;   // By last-level cache.
  std::array<std::uint64_t, 5> lines_from_{};
};

}  // namespace gmplab::sim
