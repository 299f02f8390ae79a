// The time of an access. memory_map.cpp has the rest of `Memory`: which line an address lies on.

#include "platform/sim/memory/memory.hpp"

#include <algorithm>
#include <utility>

namespace gmplab::sim {
namespace {

using Found = Caches::Found;
using Source = Caches::Source;

}  // namespace

Memory::Memory(const Layout& layout, const Model& model, Chance& chance,
               std::function<void()> on_region_page)
    : faults(layout, model),
      layout_(layout),
      model_(model),
      chance_(chance),
      on_region_page_(std::move(on_region_page)),
      caches_(layout, model),
      bandwidth_(layout.nodes(), model),
      cpus_(layout.size()) {}

[[gnu::flatten]] Line& Memory::use(Accessor& caller, const void* address, Access access) {
  Line& line = line_for(caller, address, access);
  const Found found = find(caller, line, access);
  if (found.source <= Source::first_level) {
    if (found.source != Source::at_hand) caches_.take(line, caller.cpu, access, found);
    return line;
  }

  Cpu& cpu = cpus_[caller.cpu];
  Streams& streams = line.is_in_range != 0 ? cpu.streams : cpu.streams_outside_ranges;
  // Which bytes of the caller's stack share a real line depends on the process.
  const std::size_t line_size =
      line.is_in_range != 0 ? platform::cache_line : line_size_at(address);
  const auto number =
      static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(address) / line_size);
  const bool overlaps = streams.overlaps(number, caller.clock);
  // Fetching a line early is of no use while other CPUs keep taking it back.
  const bool is_stable = !is_fought_over(line, found, caller.clock) ||
                         (line.key == Line::shared && access == Access::read && overlaps);
  if (!is_stable && line.holder != caller.cpu) {
    caller.in_step_until = caller.clock + Model::memory_of_a_fight;
  }
  begin_miss(caller, access, found);
  if (overlaps && is_stable) {
    wait_overlapped(caller, line, access, found);
  } else {
    walk_to(caller, address, line, found);
    wait_alone(caller, line, access, found);
  }
  streams.ended(caller.clock);
  return line;
}

[[gnu::flatten]] Line& Memory::stream(Accessor& caller, const void* address, Access access) {
  Line& line = line_for(caller, address, access);
  if (const Found found = find(caller, line, access); found.source != Source::at_hand) {
    begin_miss(caller, access, found);
    wait_overlapped(caller, line, access, found);
  }
  return line;
}

[[gnu::flatten]] Line& Memory::touch(Accessor& caller, const void* address, Access access,
                                     bool is_first) {
  Line& line = line_for(caller, address, access);
  const Found found = find(caller, line, access);
  if (found.source <= Source::private_cache) {
    ++touched_[0];
    if (found.source != Source::at_hand) caches_.take(line, caller.cpu, access, found);
    return line;
  }
  ++touched_[(found.source == Source::memory ? 3 : 1) +
             (found.distance == Distance::remote ? 1 : 0)];
  wait_for_bandwidth(caller, access, found);
  if (is_first) {
    walk_to(caller, address, line, found);
    caller.clock = book(caller, line, access, found, /*queues=*/false).arrives;
  } else {
    wait_overlapped(caller, line, access, found);
  }
  return line;
}

[[gnu::flatten]] Line* Memory::try_own_caches(Accessor& caller, const void* address,
                                              Access access) {
  Line& line = line_for(caller, address, access);
  const Found found = find(caller, line, access);
  if (found.source > Source::private_cache) return nullptr;
  if (found.source != Source::at_hand) caches_.take(line, caller.cpu, access, found);
  caller.clock += latency(caller, found);
  return &line;
}

Line& Memory::watch(Accessor& caller, const void* address) {
  Line& line = line_for(caller, address, Access::read);
  ++line.watchers;
  line.age_key();
  return line;
}

[[gnu::flatten]] Memory::Turn Memory::request(Accessor& caller, const void* address, Access access,
                                              bool is_streak) {
  Line& line = line_for(caller, address, access);
  const Found found = find(caller, line, access);
  if (found.source == Source::at_hand) return {caller.clock, caller.clock, caller.clock};
  begin_miss(caller, access, found);
  walk_to(caller, address, line, found);
  const Turn turn = book(caller, line, access, found, /*queues=*/true);
  if (is_streak && found.source == Source::other_cpu) line.free_at += model_.coherence.streak;
  return turn;
}

Line& Memory::line_for(Accessor& caller, const void* address, Access access) {
  Line& line = line_at(caller, address);
  caches_.drop_known_hits(line, reinterpret_cast<std::uintptr_t>(address), access);
  return line;
}

Found Memory::find(const Accessor& caller, Line& line, Access access) {
  if (line.key == Line::exempt) return {Source::at_hand};
  if (line.holder == Line::nobody) {
    line.set = next_set_++ % Fills::sets;  // Its place in its page depends on the host.
    // A line that is read before it is written has data from before the run.
    if (access == Access::read && model_.code_is_metered) caches_.place_in_memory(line);
  }
  const Found found = caches_.find(line, caller.cpu, access);
  if (found.source > Source::private_cache) {
    for (const Lease& lease : cpus_[caller.cpu].leases) {
      if (lease.line == &line && caller.clock < lease.until) return {Source::at_hand};
    }
  }
  return found;
}

/// Finding a page costs more the longer it has been unused, as its entries leave the TLB and then
/// the caches.
void Memory::walk_to(Accessor& caller, const void* address, const Line& line, Found found) {
  if (found.age == 0) return;
  const std::uintptr_t page = reinterpret_cast<std::uintptr_t>(address) / AddressSpace::page_size;
  if (line.is_in_range != 0 && std::exchange(cpus_[caller.cpu].page, page) == page) return;
  const Tick reach = model_.memory.page_reach;
  const Tick walk = model_.memory.page_walk * std::min<Tick>(found.age, reach) / reach;
  walked_ += walk;
  caller.clock += walk;
}

/// Whether the access misses on a line that has only just passed between two CPUs.
bool Memory::is_fought_over(const Line& line, Found found, Tick now) const {
  return found.source > Source::private_cache && now < line.free_at + Model::memory_of_a_fight;
}

/// From asking for a line until it arrives, if nothing is ahead of the request.
Tick Memory::latency(const Accessor& caller, Found found) const {
  switch (found.source) {
    case Source::at_hand:
    case Source::first_level:
      return 0;
    case Source::private_cache:
      return model_.memory.private_latency;
    case Source::last_level:
      return model_.memory.shared_latency;
    case Source::other_cpu:
      return model_.latency(found.distance) + detour(caller, found);
    default:
      if (found.distance != Distance::remote) return model_.memory.local;
      return model_.memory.remote + detour(caller, found);
  }
}

/// The remote costs are those of the nearest other socket. What they have beyond the local ones
/// grows with the distance between the two nodes, and this is the difference that it makes.
Tick Memory::detour(const Accessor& caller, Found found) const {
  if (found.distance != Distance::remote) return 0;
  const Tick crossing = found.source == Source::memory
                            ? model_.memory.remote - model_.memory.local
                            : model_.latency(Distance::remote) - model_.latency(Distance::node);
  const double further = layout_.remoteness(layout_[caller.cpu].node, found.node) - 1;
  return static_cast<Tick>(further * static_cast<double>(std::max<Tick>(crossing, 0)));
}

void Memory::wait_for_bandwidth(Accessor& caller, Access access, Found found) {
  // A line that is written has to go back to its memory later.
  const int trips = found.source == Source::memory && access == Access::write ? 2 : 1;
  if (found.source == Source::memory) {
    caller.clock += bandwidth_.use_memory(found.node, caller.clock, trips);
  }
  if (found.distance == Distance::remote) {
    caller.clock += bandwidth_.use_link(layout_[caller.cpu].node, caller.clock, trips);
  }
}

void Memory::begin_miss(Accessor& caller, Access access, Found found) {
  wait_for_bandwidth(caller, access, found);
  if (found.source == Source::other_cpu) ++transfers_[static_cast<std::size_t>(found.distance)];
  if (found.source == Source::last_level) ++from_last_level_;
  if (found.source == Source::memory) ++from_memory_;
}

/// Gives the line to the caller. With `queues`, it waits behind the requests that came before.
Memory::Turn Memory::book(Accessor& caller, Line& line, Access access, Found found, bool queues) {
  const Tick asked = caller.clock;

  // The readers of a line that has just been written all need it from the writer's core.
  const bool follows_a_write =
      found.source == Source::last_level && line.key == Line::shared && asked < line.free_at;
  if (found.source != Source::other_cpu && !follows_a_write) {
    caches_.take(line, caller.cpu, access, found);
    return {asked, asked, asked + latency(caller, found)};
  }

  const Tick begins = queues ? std::max(asked, line.free_at) : asked;
  queued_ += begins - asked;
  const Tick length = std::max<Tick>(chance_.latency(found.distance) + detour(caller, found), 1);
  const auto share = [&](double part) {
    return static_cast<Tick>(part * static_cast<double>(length));
  };
  const Turn turn{begins, begins + share(model_.coherence.kept), begins + length};
  if (line.key != Line::shared) {
    Cpu& holder = cpus_[line.holder];
    holder.leases[holder.oldest_lease++ % holder.leases.size()] = {&line, turn.leaves};
  }
  line.free_at = access == Access::write ? turn.arrives + model_.cpu.update
                                         : begins + share(model_.coherence.read_turn);
  caches_.take(line, caller.cpu, access, found);
  return turn;
}

void Memory::wait_alone(Accessor& caller, Line& line, Access access, Found found) {
  // A thread that is not in step may be behind the one that it would queue for.
  const Turn turn = book(caller, line, access, found, caller.clock < caller.in_step_until);
  if (access == Access::read) {
    caller.clock = turn.arrives;
    return;
  }
  // A store does wait for its turn, or a loop of stores could book the line far ahead.
  caller.clock = turn.begins;
  caller.stores_done = std::max(caller.stores_done, turn.arrives);
  add_share(caller, turn.arrives - turn.begins, found);
}

void Memory::wait_overlapped(Accessor& caller, Line& line, Access access, Found found) {
  if (found.source == Source::other_cpu) line.free_at = std::max(line.free_at, caller.clock);
  caches_.take(line, caller.cpu, access, found);
  add_share(caller, latency(caller, found), found);
}

/// Adds the time of one miss out of the many that a core can have under way.
void Memory::add_share(Accessor& caller, Tick latency, Found found) {
  remainder_ += latency * (found.source == Source::memory ? model_.memory.share_of_a_miss
                                                          : model_.memory.share_of_a_transfer);
  caller.clock += take_ticks(remainder_);
}

void Memory::report(std::map<std::string, std::uint64_t>& counters) const {
  counters["machine_misses_core"] = transfers_[0];
  counters["machine_misses_cache"] = transfers_[1];
  counters["machine_misses_node"] = transfers_[2];
  counters["machine_misses_remote"] = transfers_[3];
  counters["machine_misses_evicted"] = from_last_level_;
  counters["machine_misses_memory"] = from_memory_;
  counters["machine_line_queue_ns"] = queued_;
  counters["machine_page_walk_ns"] = walked_;
  counters["machine_touched_own_cache"] = touched_[0];
  counters["machine_touched_near_cache"] = touched_[1];
  counters["machine_touched_remote_cache"] = touched_[2];
  counters["machine_touched_memory"] = touched_[3];
  counters["machine_touched_remote_memory"] = touched_[4];
  bandwidth_.report(counters);
  faults.report(counters);
}

}  // namespace gmplab::sim
