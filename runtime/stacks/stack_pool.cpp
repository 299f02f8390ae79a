// A stack that no G uses is in one of three places, each slower to take from than the last: a P's
// cache, which needs no lock; a shelf's warm list; and its cold list, whose memory has gone back
// to the kernel. Only when all are empty is a new stack cut from an arena.

#include "stacks/stack_pool.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <gmplab/detail/lock.hpp>
#include <gmplab/errors.hpp>
#include <mutex>

#include "stacks/arenas.hpp"
#include "stacks/gaps.hpp"
#include "stacks/guards.hpp"
#include "stacks/overflow_trap.hpp"

namespace gmplab::core {
namespace {

constexpr std::size_t smallest_stack = std::size_t{16} << 10U;
constexpr std::size_t largest_stack = std::size_t{1} << 40U;

/// What a simulated machine is told, whatever the host's page size: a started G touches one page,
/// and each page of address space has an entry in a page table.
constexpr std::ptrdiff_t model_page = 4096;
constexpr std::ptrdiff_t model_entries_in_table = 512;

/// The canary is the zeros just below an unguarded stack. Reading them maps the kernel's shared
/// page of zeros, whereas a pattern would cost each G a second page. Any frame up to this size
/// that crosses them leaves a return address. It is short because every switch reads it, and what
/// it misses is found in the gaps.
constexpr std::size_t canary_size = 512;

/// Few enough to delay sysmon by well under a millisecond, however many stacks the run has.
constexpr int gaps_checked_in_a_round = 256;

/// The stacks of one size that are in no P's cache.
struct Shelf {
  std::deque<Stack> warm;
  std::deque<Stack> cold;
  /// The first so many warm stacks have not been taken since the last trim.
  std::size_t unused = 0;
};

/// The pages below each stack. One more than asked for puts the tops of equal stacks an odd number
/// of pages apart, so that they do not all compete for the same few sets of the TLB.
std::size_t gap_for(std::size_t guard_size) { return whole_pages(guard_size) + whole_pages(1); }

}  // namespace

struct alignas(platform::cache_line) StackPool::Shared {
  explicit Shared(const Settings& settings)
      : arenas(settings.size("stack.arena")), guards(settings.text("stack.guard")) {
    if (guards.kind() == Guards::Kind::canary)
      gaps.emplace(gap_for(settings.size("stack.guard_size")));
  }

  void count_out(std::size_t stacks) {
    out += stacks;
    peak = std::max(peak, out);
  }

  detail::Lock lock;
  // The lock guards all but `guards` and the checking of `gaps`.
  std::map<std::size_t, Shelf> shelves;
  Arenas arenas;
  std::uint64_t out = 0;  // With a G, or in a cache.
  std::uint64_t peak = 0;
  std::uint64_t created = 0;
  std::uint64_t trimmed = 0;
  Guards guards;
  /// Only with canaries.
  std::optional<Gaps> gaps;
};

std::vector<Parameter> StackPool::parameters() {
  return with_prefix(
      "stack",
      {Parameter::size("size", "256KiB", "16KiB", "1GiB",
                       "The address space of a G's stack; only the pages that it touches cost "
                       "memory"),
       Parameter::choice(
           "guard", {"auto", "region", "mprotect", "canary"},
           "How an overflow is caught; auto is region if the kernel has that, and else canary"),
       Parameter::size("guard_size", "64KiB", "4KiB", "16MiB",
                       "The least unusable address space below each stack"),
       Parameter::size("arena", "256MiB", "1MiB", "64GiB",
                       "How much address space is reserved for stacks at a time"),
       Parameter::integer("cache", 64, 0, 65536, "stacks",
                          "The most idle stacks that a P keeps for itself"),
       Parameter::integer("trim", 4096, 0, 1 << 30, "stacks",
                          "The most idle stacks whose memory sysmon gives back in one round")});
}

StackPool::StackPool(const Settings& settings)
    : default_size_(whole_pages(settings.size("stack.size"))),
      guard_size_(settings.size("stack.guard_size")),
      cache_limit_(settings.count("stack.cache")),
      trim_limit_(settings.count("stack.trim")),
      shared_(std::make_unique<Shared>(settings)),
      has_canaries_(shared_->gaps.has_value()) {}

StackPool::~StackPool() = default;

Stack StackPool::take_slowly(Cache& cache, std::size_t size) {
  if (size > largest_stack) throw OutOfMemory("a stack of more than 1 TiB");
  size = size == 0 ? default_size_ : whole_pages(std::max(size, smallest_stack));

  const auto cached = std::find_if(cache.warm_.rbegin(), cache.warm_.rend(),
                                   [&](Stack stack) { return stack.size() == size; });
  if (cached != cache.warm_.rend()) {
    const Stack stack = *cached;
    cache.warm_.erase(std::next(cached).base());
    return stack;
  }

  std::unique_lock hold(shared_->lock);
  Shelf& shelf = shared_->shelves[size];
  if (!shelf.warm.empty()) {
    const std::size_t room = std::max(cache_limit_ / 2, cache.warm_.size()) - cache.warm_.size();
    const std::size_t count = std::min(shelf.warm.size(), 1 + room);
    const Stack stack = shelf.warm.back();
    cache.warm_.insert(cache.warm_.end(), shelf.warm.end() - count, shelf.warm.end() - 1);
    shelf.warm.resize(shelf.warm.size() - count);
    shelf.unused = std::min(shelf.unused, shelf.warm.size());
    shared_->count_out(count);
    return stack;
  }
  if (!shelf.cold.empty()) {
    const Stack stack = shelf.cold.back();
    shelf.cold.pop_back();
    shared_->count_out(1);
    hold.unlock();
    platform::note_fresh(stack.data(), size);
    platform::note_resident(model_page);
    return stack;
  }
  const std::span<std::byte> slot = shared_->arenas.cut(gap_for(guard_size_) + size);
  if (const platform::Unmetered guard; has_canaries_) shared_->gaps->add(slot.last(size));
  ++shared_->created;
  shared_->count_out(1);
  hold.unlock();
  return furnish(slot, size);
}

Stack StackPool::furnish(std::span<std::byte> slot, std::size_t size) {
  platform::note_resident(model_page + (size + guard_size_ + model_page) / model_entries_in_table);
  platform::charge(platform::Cost::guard);
  const platform::Unmetered guard;  // Its kind depends on the host.
  shared_->guards.install(slot.first(slot.size() - size));
  return slot.last(size);
}

void StackPool::spill(Cache& cache) {
  const auto kept = cache.warm_.end() - cache_limit_ / 2;
  const std::lock_guard hold(shared_->lock);
  for (auto stack = cache.warm_.begin(); stack != kept; ++stack) {
    shared_->shelves[stack->size()].warm.push_back(*stack);
    --shared_->out;
  }
  cache.warm_.erase(cache.warm_.begin(), kept);
}

void StackPool::trim() {
  std::vector<Stack> idle;
  {
    const std::lock_guard hold(shared_->lock);
    for (auto& [size, shelf] : shared_->shelves) {
      const auto end = shelf.warm.begin() + std::min(shelf.unused, trim_limit_ - idle.size());
      idle.insert(idle.end(), shelf.warm.begin(), end);
      shelf.warm.erase(shelf.warm.begin(), end);
      shelf.unused = shelf.warm.size();
    }
  }
  if (const platform::Unmetered guard; has_canaries_) {
    // Releasing the idle stacks also empties the gaps between them, so those are checked first.
    Gaps& gaps = *shared_->gaps;
    if (gaps.any_of_next_overrun(gaps_checked_in_a_round) ||
        std::ranges::any_of(idle, [&](Stack stack) { return gaps.is_overrun(stack); })) {
      report_overrun(*gaps.first_overrun());
    }
  }
  if (idle.empty()) return;

  release_memory(idle, gap_for(guard_size_));
  platform::note_resident(-model_page * std::ssize(idle));

  const std::lock_guard hold(shared_->lock);
  for (const Stack stack : idle) shared_->shelves[stack.size()].cold.push_back(stack);
  shared_->trimmed += idle.size();
}

bool StackPool::canary_alive(Stack stack) {
  // Independent chains, which the compiler turns into vector instructions.
  const auto* const words = reinterpret_cast<const std::uint64_t*>(stack.data() - canary_size);
  std::array<std::uint64_t, 8> seen{};
  for (std::size_t line = 0; line < canary_size / sizeof *words; line += seen.size()) {
    for (std::size_t word = 0; word < seen.size(); ++word) seen[word] |= words[line + word];
  }
  return seen == decltype(seen){};
}

std::optional<Stack> StackPool::first_overrun() const {
  return has_canaries_ ? shared_->gaps->first_overrun() : std::nullopt;
}

std::string StackPool::guard() const { return shared_->guards.name(); }

std::map<std::string, std::uint64_t> StackPool::counters() const {
  return {{"stacks_created", shared_->created},
          {"stacks_peak", shared_->peak},
          {"stacks_trimmed", shared_->trimmed}};
}

}  // namespace gmplab::core
