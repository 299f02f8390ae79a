// The cost of the last-level cache, of memory and of page faults.

#include <gmplab/platform/memory.hpp>

#include "probes.hpp"

namespace gmplab::calibration {
namespace {

using platform::Access;
using platform::cache_line;

constexpr std::size_t page = 4096;

/// Streams over more than a core's own caches hold, and less than a last-level cache does.
void shared_cache(Readings& costs) {
  const auto neighbour = costs.find(latency_name(Distance::cache));
  if (neighbour == costs.end()) return;
  constexpr std::size_t size = std::size_t{6} << 20U;
  std::byte* const data = platform::map_region(size, 0);
  const auto stream = [&] { platform::touch(data, size, Access::write); };
  stream();
  const double per_line = time_each(1, stream) * cache_line / size - costs["cpu.hit"];
  costs["memory.cache_overlap"] =
      (neighbour->second - costs["cpu.update"]) / std::max(per_line, 0.1);
  platform::unmap_region(data, size);
}

void memory(const ProbeCpus& cpus, Readings& costs) {
  constexpr std::size_t size = std::size_t{256} << 20U;  // More than a last-level cache holds.
  constexpr std::size_t chunk = size / 32;
  for (int node = 0; node < std::min(cpus.topology.nodes(), 2); ++node) {
    std::byte* const data = platform::map_region(size, node);
    std::size_t offset = 0;
    const double fresh = typical_of(size / page, [&] {
      std::byte* const first = data + std::exchange(offset, offset + page);
      return time_of([&] { platform::touch(first, 1, Access::write); });
    });

    // Each address depends on the byte before, which is zero, so no two misses overlap.
    std::size_t line = 0;
    const double miss =
        time_each(2'000,
                  [&] {
                    const auto loaded = std::to_integer<std::size_t>(data[line * cache_line]);
                    line = (line * 1'664'525 + 1'013'904'223 + loaded) % (size / 2 / cache_line);
                    platform::touch(data + line * cache_line, 1, Access::read);
                  }) -
        costs["cpu.hit"];
    costs[node == 0 ? "memory.local" : "memory.remote"] = miss;

    if (node == 0) {
      offset = 0;
      const double stream = time_each(1, [&] {
        platform::touch(data + std::exchange(offset, offset + chunk), chunk, Access::write);
      });
      const double per_line = stream * cache_line / chunk - costs["cpu.hit"];
      costs["memory.overlap"] = miss / std::max(per_line, 1.0);
      costs["runtime.fresh_page"] = fresh - costs["cpu.clock"];
    }
    platform::unmap_region(data, size);
  }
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

}  // namespace

void probe_memory(const ProbeCpus& cpus, Readings& costs) {
  shared_cache(costs);
  memory(cpus, costs);
  shared_faults(cpus, costs);
}

}  // namespace gmplab::calibration
