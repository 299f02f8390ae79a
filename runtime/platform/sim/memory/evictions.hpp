#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "platform/sim/memory/line_table.hpp"
#include "platform/sim/model/layout.hpp"
#include "platform/sim/model/model.hpp"

namespace gmplab::sim {

/// Gives a core's own caches a capacity for the runtime's plain data, which matters most for Gs
/// that wait in a long queue. A line is evicted once a whole cache's worth of other lines has come
/// in since its last use. Its next use then fetches it from the last-level cache.
///
/// A line's last use is kept in one byte, as an epoch: the time in which an eighth of the cache is
/// refilled. Epochs wrap around, so one in 32 of the very old lines is mistaken for a recent one.
class Evictions {
 public:
  Evictions(const Layout& layout, const Model& model)
      : layout_(layout),
        price_(model.latency(Distance::cache)),
        lines_per_epoch_(std::max<std::size_t>(
            model.memory.private_cache / platform::cache_line / epochs_held, 1)),
        cores_(layout.size()) {}

  /// The core's current epoch; a second use within it changes nothing. The reference stays valid.
  const std::uint8_t& epoch(int cpu) const { return cores_[layout_[cpu].core].epoch; }

  /// Uses a line that no other CPU has taken. Returns the time to get it back, or 0.
  Tick use(LineTable::Entry entry, int cpu) {
    const int now = epoch(cpu);
    const int then = std::exchange(entry.epoch(), now);
    const int age = now - then + (now < then ? epochs : 0);
    if (age <= epochs_held || then == LineTable::no_epoch) return 0;
    bring_in(entry, cpu);
    ++misses_;
    return price_;
  }

  /// Records that the line enters the cache: it is new, was evicted, or comes from another CPU.
  void bring_in(LineTable::Entry entry, int cpu) {
    Core& core = cores_[layout_[cpu].core];
    if (++core.lines == lines_per_epoch_) {
      core = {.epoch = static_cast<std::uint8_t>(core.epoch % epochs + 1)};
    }
    entry.epoch() = core.epoch;
  }

  void report(std::map<std::string, std::uint64_t>& counters) const {
    counters["machine_misses_evicted"] = misses_;
  }

 private:
  static constexpr int epochs = 255;
  static constexpr int epochs_held = 8;

  struct Core {
    std::size_t lines = 0;  // That have come in during this epoch.
    std::uint8_t epoch = 1;
  };

  const Layout& layout_;
  Tick price_;
  std::size_t lines_per_epoch_;
  std::vector<Core> cores_;
  std::uint64_t misses_ = 0;
};

}  // namespace gmplab::sim
