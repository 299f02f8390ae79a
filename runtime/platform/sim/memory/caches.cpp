#include "platform/sim/memory/caches.hpp"

#include <algorithm>

namespace gmplab::sim {

Caches::Caches(const Layout& layout, const Model& model, Chance& chance)
    : layout_(layout),
      model_(model),
      chance_(chance),
      words_((layout.size() + word_bits - 1) / word_bits),
      readers_(1),
      rings_(layout.size() * distance_count * words_) {
  for (int from = 0; from < layout.size(); ++from) {
    for (int to = 0; to < layout.size(); ++to) {
      if (to == from) continue;
      const auto ring = from * distance_count + static_cast<std::size_t>(layout.distance(from, to));
      rings_[ring * words_ + to / word_bits] |= Word{1} << (to % word_bits);
    }
  }
}

Tick Caches::request(Line& line, int cpu, Access access, Tick now) {
  const Tick start = std::max(now, line.free_at);
  const int source = line.free_at > now ? line.heir : line.owner;
  Distance distance = layout_.distance(cpu, source);
  if (line.shared && source == line.owner) {
    distance = access == Access::read ? nearest_holder(line, cpu) : farthest_holder(line, cpu);
  }
  ++misses_[static_cast<std::size_t>(distance)];
  queued_ += start - now;
  ++line.in_flight;

  const Tick arrival = start + chance_.latency(distance);
  if (access == Access::write) {
    line.heir = static_cast<std::int16_t>(cpu);
    line.free_at = arrival + model_.cpu.update;
  }
  return arrival;
}

void Caches::deliver(Line& line, int cpu, Access access) {
  --line.in_flight;
  if (access == Access::write) {
    line.owner = static_cast<std::int16_t>(cpu);
    line.shared = false;
    return;
  }
  if (line.readers == 0) {
    line.readers = readers_.size();
    readers_.resize(readers_.size() + words_);
  }
  Word* const set = &readers_[line.readers];
  if (!line.shared) std::fill_n(set, words_, 0);
  line.shared = true;
  set[cpu / word_bits] |= Word{1} << (cpu % word_bits);
}

bool Caches::has_reader(const Line& line, int cpu, std::size_t distance) const {
  const Word* const ring = &rings_[(cpu * distance_count + distance) * words_];
  for (std::size_t word = 0; word < words_; ++word) {
    if ((ring[word] & readers_[line.readers + word]) != 0) return true;
  }
  return false;
}

Distance Caches::nearest_holder(const Line& line, int cpu) const {
  const Distance owner = layout_.distance(cpu, line.owner);
  for (std::size_t distance = 0; distance < static_cast<std::size_t>(owner); ++distance) {
    if (has_reader(line, cpu, distance)) return static_cast<Distance>(distance);
  }
  return owner;
}

Distance Caches::farthest_holder(const Line& line, int cpu) const {
  const Distance owner = layout_.distance(cpu, line.owner);
  for (auto distance = distance_count - 1; distance > static_cast<std::size_t>(owner); --distance) {
    if (has_reader(line, cpu, distance)) return static_cast<Distance>(distance);
  }
  return owner;
}

void Caches::report(std::map<std::string, std::uint64_t>& counters) const {
  counters["machine_misses_core"] = misses_[0];
  counters["machine_misses_cache"] = misses_[1];
  counters["machine_misses_node"] = misses_[2];
  counters["machine_misses_remote"] = misses_[3];
  counters["machine_line_queue_ns"] = queued_;
}

}  // namespace gmplab::sim
