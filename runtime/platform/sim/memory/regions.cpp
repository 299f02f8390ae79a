#include "platform/sim/memory/regions.hpp"

#include <iterator>
#include <stdexcept>

namespace gmplab::sim {
namespace {

using platform::cache_line;
constexpr std::size_t lines_per_page = Regions::page_size / cache_line;

}  // namespace

Regions::Regions(const Layout& layout, const Model& model)
    : layout_(layout), model_(model), private_fills_(layout.size()), shared_fills_(layout.size()) {}

void Regions::add(const std::byte* start, std::size_t bytes, int node) {
  regions_[start] = {node, std::vector<Page>((bytes + page_size - 1) / page_size)};
}

std::size_t Regions::remove(const std::byte* start) {
  const auto entry = regions_.extract(start);
  if (entry.empty()) return 0;
  return std::ranges::count_if(entry.mapped().pages,
                               [](const Page& page) { return !page.lines.empty(); });
}

Regions::TouchCost Regions::touch(const std::byte* start, std::size_t bytes, int cpu) {
  const auto next = regions_.upper_bound(start);
  const std::size_t offset = next == regions_.begin() ? 0 : start - std::prev(next)->first;
  if (next == regions_.begin() || offset >= std::prev(next)->second.pages.size() * page_size) {
    throw std::logic_error("a region can only be touched in the run that made it");
  }
  Region& region = std::prev(next)->second;
  std::uint32_t& private_fills = private_fills_[layout_[cpu].core];
  std::uint32_t& shared_fills = shared_fills_[layout_[cpu].cache];

  TouchCost cost;
  OverlappedMisses to_caches;
  OverlappedMisses to_memory;
  for (std::size_t line = offset / cache_line; line * cache_line < offset + bytes; ++line) {
    Page& page = region.pages[line / lines_per_page];
    if (page.lines.empty()) {  // The kernel zeroes it, which leaves it in this CPU's cache.
      page.home = region.node >= 0 ? region.node : layout_[cpu].node;
      private_fills += lines_per_page;
      shared_fills += lines_per_page;
      page.lines.assign(lines_per_page, {cpu, private_fills, shared_fills});
      ++cost.fresh_pages;
    }
    Use& last = page.lines[line % lines_per_page];
    const Source source = find(last, page.home, cpu);
    ++lines_from_[static_cast<std::size_t>(source)];
    cost.time += model_.cpu.hit;
    if (source != Source::own_cache) {
      (source < Source::memory ? to_caches : to_memory).add(latency(source, last, cpu));
      last.private_fills = ++private_fills;
      if (source != Source::near_cache || layout_[last.cpu].cache != layout_[cpu].cache) {
        last.shared_fills = ++shared_fills;
      }
    }
    last.cpu = cpu;
  }
  cost.time += to_caches.time(model_.memory.cache_overlap) + to_memory.time(model_.memory.overlap);
  return cost;
}

Regions::Source Regions::find(const Use& last, int home, int cpu) const {
  const Cpu& user = layout_[last.cpu];
  const bool in_private =
      private_fills_[user.core] - last.private_fills < model_.memory.private_cache / cache_line;
  const bool in_shared =
      shared_fills_[user.cache] - last.shared_fills < model_.memory.shared_cache / cache_line;

  if (in_private && user.core == layout_[cpu].core) return Source::own_cache;
  if (in_private || in_shared) {
    return layout_.distance(cpu, last.cpu) == Distance::remote ? Source::remote_cache
                                                               : Source::near_cache;
  }
  return home == layout_[cpu].node ? Source::memory : Source::remote_memory;
}

Tick Regions::latency(Source source, const Use& last, int cpu) const {
  if (source == Source::memory) return model_.memory.local;
  if (source == Source::remote_memory) return model_.memory.remote;
  return model_.latency(std::max(Distance::cache, layout_.distance(cpu, last.cpu)));
}

void Regions::report(std::map<std::string, std::uint64_t>& counters) const {
  counters["machine_touched_own_cache"] = lines_from_[0];
  counters["machine_touched_near_cache"] = lines_from_[1];
  counters["machine_touched_remote_cache"] = lines_from_[2];
  counters["machine_touched_memory"] = lines_from_[3];
  counters["machine_touched_remote_memory"] = lines_from_[4];
}

}  // namespace gmplab::sim
