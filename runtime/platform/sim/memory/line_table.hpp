#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <gmplab/platform/cost.hpp>
#include <gmplab/platform/prefetch.hpp>
#include <memory_resource>
#include <optional>
#include <set>
#include <vector>

#include "platform/sim/memory/huge_pages.hpp"
#include "platform/sim/model/tick.hpp"

namespace gmplab::sim {

struct Fiber;

/// What the machine knows about a cache line that is in use by more than one CPU.
struct Line {
  static constexpr std::int16_t nobody = -1;

  /// When the last write in its queue will have been served.
  Tick free_at = 0;
  /// Threads that busy-wait on a word in it, linked through `Fiber::next_watcher`.
  Fiber* watchers = nullptr;
  /// Where `Caches` keeps its set of readers; 0 if it never had one.
  std::uint32_t readers = 0;
  /// The requests for it that have not been delivered yet.
  std::uint16_t in_flight = 0;
  std::int16_t owner = nobody;  ///< The CPU that wrote it last.
  std::int16_t heir = nobody;   ///< The CPU that will own it at `free_at`.
  /// Whether the set of readers is in use: a CPU other than `owner` has a copy.
  bool shared = false;

  /// Whether it has no readers, watchers or pending requests, so that only its owner matters.
  bool is_quiet(Tick now) const {
    return !shared && in_flight == 0 && watchers == nullptr && free_at <= now;
  }

  /// Forgets its past, and gives it to `cpu`.
  void renew(int cpu) {
    owner = heir = static_cast<std::int16_t>(cpu);
    shared = false;
    free_at = 0;
  }
};

/// The state of every cache line, by address. No result depends on the value of an address.
///
/// The host's own cache misses on this table set the simulator's speed, so it keeps as little as it
/// can. Nearly every line is used by one CPU alone. Such a line is *closed*: the table keeps only
/// that CPU's number, in a `Block` that covers 16 lines and fits one cache line of the host. A line
/// that several CPUs use is *open*, and has a whole `Line`.
///
/// Most lines are opened for one transfer. Afterwards they are *shelved*: they still count as open,
/// but only their owner is kept, and their `Line`s are reused while the host still has them cached.
/// Callers cannot tell, so it is harmless that addresses decide which are shelved.
class LineTable {
  static constexpr std::uintptr_t block_size = 16;
  static constexpr std::int16_t is_open = -2;
  /// Encodes an owner, even `nobody`, as a holder below `is_open`. Applied again, it decodes.
  static constexpr std::int16_t shelved(int owner) { return static_cast<std::int16_t>(-4 - owner); }

  using Lines = std::array<Line, block_size>;

  struct alignas(platform::cache_line) Block {
    Block() { holders.fill(Line::nobody); }

    std::uint64_t key : 48 = 0;       // A line's number over `block_size`; 0 for a free slot.
    std::uint64_t on_stack : 16 = 0;  // A bit for each line.
    std::array<std::int16_t, block_size> holders;
    std::array<std::uint8_t, block_size> epochs{};
    std::uint32_t lines = 0;  // Their place in `chunks_`; 0 if it has none.
    std::uint32_t stack = 0;
  };
  static_assert(sizeof(Block) == platform::cache_line);

 public:
  static constexpr std::uint8_t no_epoch = 0;

  /// Refers to one line. It is valid until the next look-up by any thread, and fits two registers.
  class Entry {
   public:
    /// Whether it is closed and this CPU's, so that using it concerns nobody else.
    bool is_private_to(int cpu) const { return holder() == cpu; }

    /// Makes it private to this CPU if nobody has used it, and says whether that was so.
    bool adopt(int cpu) const {
      if (holder() != Line::nobody) return false;
      holder() = static_cast<std::int16_t>(cpu);
      return true;
    }

    /// The number in `StackAges` of the stack that it lies on; 0 if none is known.
    std::uint32_t stack() const { return (block_.on_stack & bit()) != 0 ? block_.stack : 0; }
    void set_stack(std::uint32_t stack) const {
      block_.stack = stack;
      block_.on_stack |= bit();
    }

    /// When its owner last used it as plain data: see `Evictions`.
    std::uint8_t& epoch() const { return block_.epochs[index_]; }

   private:
    friend LineTable;
    Entry(Block& block, std::uintptr_t number) : block_(block), index_(number % block_size) {}

    std::int16_t& holder() const { return block_.holders[index_]; }
    bool is_shelved() const { return holder() < is_open; }
    unsigned bit() const { return 1U << index_; }

    Block& block_;
    std::size_t index_;
  };

  /// No request will be made for a time before `now`.
  explicit LineTable(const Tick& now) : now_(now) {}

  /// Adds the line if it is new.
  Entry at(const void* address) {
    const std::uintptr_t number = number_of(address);
    return {block_of(number), number};
  }

  /// Like `at`, but empty if nothing near the line has been used.
  std::optional<Entry> find(const void* address) {
    const std::uintptr_t number = number_of(address);
    Block& block = slot_for(number / block_size);
    if (block.key == 0) return std::nullopt;
    return Entry(block, number);
  }

  /// Null if the line is closed or shelved.
  const Line* if_open(Entry entry) { return entry.holder() == is_open ? &line_of(entry) : nullptr; }

  /// Opens the line. The reference is valid while the line is watched or requested, and otherwise
  /// only until another line is opened or another thread runs.
  Line& open(Entry entry) {
    if (entry.holder() != is_open) {
      if (entry.block_.lines == 0) add_lines(entry.block_);
      line_of(entry).renew(entry.is_shelved() ? shelved(entry.holder()) : entry.holder());
      entry.holder() = is_open;
    }
    return line_of(entry);
  }

  /// Forgets the line's past, and gives it to `cpu`.
  void renew(Entry entry, int cpu) {
    entry.epoch() = no_epoch;
    entry.block_.on_stack &= ~entry.bit();
    if (entry.holder() == is_open) return line_of(entry).renew(cpu);
    entry.holder() = entry.is_shelved() ? shelved(cpu) : static_cast<std::int16_t>(cpu);
  }

  /// Closes a line that has just been opened, if only its owner turns out to need it.
  void close_if_quiet(Entry entry) {
    if (const Line& line = line_of(entry); line.is_quiet(now_)) entry.holder() = line.owner;
  }

  /// Has the host fetch a few lines that are about to be used, and their entries.
  void prefetch(const void* start, std::size_t bytes) const {
    platform::prefetch_on_host(start, bytes);
    for (const std::uintptr_t number : {number_of(start), end_of(start, bytes) - 1}) {
      platform::prefetch_on_host(&blocks_[home_of(number / block_size)]);
    }
  }

  /// Visits the lines that these bytes lie on, and adds those that are new.
  template <class Visit>
  void for_each(const void* start, std::size_t bytes, Visit visit) {
    if (bytes == 0) return;
    const std::uintptr_t end = end_of(start, bytes);
    for (std::uintptr_t number = number_of(start); number < end;) {
      Block& block = block_of(number);
      do {
        visit(Entry(block, number));
      } while (++number < end && number % block_size != 0);
    }
  }

  /// Resets these lines to unused. Only blocks that exist are visited, so a whole stack is cheap.
  void forget(const void* start, std::size_t bytes);

 private:
  static constexpr unsigned first_bits = 8;
  static constexpr std::size_t neighbours = 32;
  /// Long enough to leave a run of neighbours, and odd, so that probing reaches every slot.
  static constexpr std::size_t probe_step = neighbours + 5;
  /// `Lines` are allocated in chunks, since a pointer to each would cost the host one more miss.
  static constexpr std::uint32_t chunk_size = 256;

  static std::uintptr_t number_of(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) / platform::cache_line;
  }
  static std::uintptr_t end_of(const void* start, std::size_t bytes) {
    return number_of(static_cast<const std::byte*>(start) + bytes - 1) + 1;
  }

  /// The key's first slot. Blocks that are near in memory stay near here, on few of the host's
  /// pages.
  std::size_t home_of(std::uintptr_t key) const {
    return ((key / neighbours * 0x9e3779b97f4a7c15U) >> shift_) ^ (key % neighbours);
  }

  Block& block_of(std::uintptr_t number) {
    const std::uintptr_t key = number / block_size;
    Block& block = slot_for(key);
    return block.key != 0 ? block : add(key);
  }

  /// The key's block, or else the free slot where it belongs.
  Block& slot_for(std::uintptr_t key) {
    Block& home = blocks_[home_of(key)];
    return home.key == key || home.key == 0 ? home : bring_home(key);
  }
  Block& bring_home(std::uintptr_t key);
  Block& probe(std::uintptr_t key);

  Line& line_of(Entry entry) {
    const std::uint32_t place = entry.block_.lines;
    return chunks_[place / chunk_size][place % chunk_size][entry.index_];
  }
  void add_lines(Block& block);
  std::uint32_t shelve(std::uintptr_t key);
  Block& add(std::uintptr_t key);

  const Tick& now_;
  unsigned shift_ = 64 - first_bits;
  HugePages pages_;
  std::pmr::monotonic_buffer_resource for_lines_{&pages_};
  /// A hash table with linear probing.
  std::pmr::vector<Block> blocks_{std::size_t{1} << first_bits, &pages_};
  std::pmr::monotonic_buffer_resource for_keys_;
  std::pmr::set<std::uintptr_t> keys_{&for_keys_};
  std::vector<Lines*> chunks_;
  std::uint32_t last_place_ = 0;
  /// The keys of the blocks that were given `Lines` most recently, as a ring. The oldest is
  /// shelved.
  std::array<std::uintptr_t, 64> recent_{};
  std::size_t oldest_ = 0;
};

}  // namespace gmplab::sim
