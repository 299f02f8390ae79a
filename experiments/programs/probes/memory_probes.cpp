// The cost of the last-level cache, of memory and of page faults.

#include <cmath>
#include <gmplab/platform/memory.hpp>
#include <numbers>

#include "probes.hpp"

namespace gmplab::calibration {
namespace {

using platform::Access;
using platform::cache_line;

constexpr std::size_t page = 4096;
constexpr std::size_t beyond_caches = std::size_t{128} << 20U;

/// Whole pages of memory, all of them touched.
class Pages {
 public:
  Pages(std::size_t size, int node) : size_(size), data_(platform::map_region(size, node)) {
    platform::touch(data_, size_, Access::write);
  }
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages() { platform::unmap_region(data_, size_); }

  /// The time of one load, in a random order that visits a line of every `stride` bytes before it
  /// repeats one. Each address depends on the byte before, which is zero, so no two misses overlap.
  double chase(std::size_t stride = cache_line) const {
    const std::size_t last = size_ / stride - 1;
    std::size_t line = 0;
    const auto step = [&, data = data_] {
      const auto loaded = std::to_integer<std::size_t>(data[line * stride]);
      line = (line * 1'664'525 + 1'013'904'223 + loaded) & last;
    };
    const double time = time_each(8'000, step);
    asm volatile("" : : "r"(line));
    return time;
  }

  /// The time of one line, when they are written in order.
  double stream() const {
    const std::size_t part = std::min(size_, std::size_t{4} << 20U);
    std::size_t offset = 0;
    const auto next_part = [&] {
      platform::touch(data_ + std::exchange(offset, (offset + part) % size_), part, Access::write);
    };
    return typical_of(5, [&] { return time_of(next_part); }) * cache_line /
           static_cast<double>(part);
  }

 private:
  std::size_t size_;
  std::byte* data_;
};

void fresh_pages(Readings& costs) {
  constexpr int pages = 16'384;
  std::byte* const data = platform::map_region(pages * page, 0);
  std::size_t offset = 0;
  const double fresh = typical_of(pages, [&] {
    std::byte* const first = data + std::exchange(offset, offset + page);
    return time_of([&] { platform::touch(first, 1, Access::write); });
  });
  costs["runtime.fresh_page"] = fresh - costs["cpu.clock"];
  platform::unmap_region(data, pages * page);
}

/// The time of one first touch, as threads take the pages of a region in order.
double fault_time(const ProbeCpus& cpus, bool in_company) {
  constexpr std::uint32_t pages = 4'096;
  std::byte* const data = platform::map_region(pages * page, 0);
  Word taken;
  const auto take_pages = [&] {
    std::vector<double> times;
    times.reserve(pages);
    for (std::uint32_t index = 0; (index = taken.fetch_add(1)) < pages;) {
      times.push_back(time_of([&] { platform::touch(data + index * page, 1, Access::write); }));
    }
    return times;
  };
  std::vector<double> others;
  platform::Thread other;
  if (in_company) start(other, cpus.there, [&] { others = take_pages(); });
  std::vector<double> times = take_pages();
  other.join();
  platform::unmap_region(data, pages * page);
  times.insert(times.end(), others.begin(), others.end());
  return typical(std::move(times));
}

/// The extra cost of a page fault while another thread faults too, counted in transfers of a line.
void shared_faults(const ProbeCpus& cpus, Readings& costs) {
  if (cpus.there == cpus.here) return;
  const double more = typical_of(5, [&] { return fault_time(cpus, true); }) -
                      typical_of(5, [&] { return fault_time(cpus, false); });
  const double latency = costs[latency_name(cpus.topology.distance(cpus.here, cpus.there))];
  costs["kernel.fault_lines"] = more / std::max(latency - costs["cpu.update"], 1.0);
}

/// How much of the last-level cache this process gets, which on a shared host is far less than all.
/// Also whether the first lines of pages that span twice as much still fit, as they do if the cache
/// hashes its addresses.
void last_level_cache(Readings& costs) {
  std::size_t size = std::size_t{2} << 20U;
  const double uncached = Pages(beyond_caches, 0).chase();
  const double half_way = std::sqrt(Pages(size, 0).chase() * uncached);
  while (size < beyond_caches && Pages(size, 0).chase() < half_way) size *= 2;
  costs["memory.shared_cache"] = static_cast<double>(size) / std::numbers::sqrt2;
  costs["memory.hashed"] = Pages(2 * size, 0).chase(page) < uncached / 2 ? 1 : 0;
}

}  // namespace

void probe_memory(const ProbeCpus& cpus, Readings& costs) {
  last_level_cache(costs);
  fresh_pages(costs);
  shared_faults(cpus, costs);
}

void probe_misses(const Topology& topology, Readings& times) {
  // Each size is more than one cache holds, and less than the next does.
  times["private"] = Pages(std::size_t{128} << 10U, 0).chase();
  const Pages cached(std::size_t{4} << 20U, 0);
  times["shared"] = cached.chase();
  times["stream shared"] = cached.stream();
  times["pages"] = Pages(std::size_t{32} << 20U, 0).chase(page);
  const Pages uncached(beyond_caches, 0);
  times["stream local"] = uncached.stream();
  times["local"] = uncached.chase();
  if (topology.nodes() > 1) times["remote"] = Pages(beyond_caches, 1).chase();
}

}  // namespace gmplab::calibration
