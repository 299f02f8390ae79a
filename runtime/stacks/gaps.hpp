#pragma once

// Finding an overflow where no page can be made to fault.
//
// Before Linux 6.13 a faulting guard costs two mappings, and a process may have only some 65,000.
// What a stack can have for nothing is a gap of ordinary pages below it, and a frame can cross that
// without leaving a byte in it. But -fstack-clash-protection makes every frame touch the pages that
// it crosses, and the kernel remembers a touched page. So a gap with a page in it proves an
// overflow, however long ago, and an empty one proves that no other stack was reached.
//
// Asking the kernel takes a system call for each stack, which is too slow for every switch. The
// gaps are checked a few at a time during a run, and all together before the run or the process
// ends. A canary in the top page of each gap reports most overflows sooner.

#include <atomic>
#include <cstddef>
#include <deque>
#include <optional>
#include <span>

namespace gmplab::core {

/// The gaps below a run's stacks.
class Gaps {
 public:
  /// Whether this host tells touched pages from untouched ones. Some sandboxes do not.
  static bool can_be_checked();

  /// Each stack has at least `gap_size` bytes below it, which are two pages or more.
  /// Throws std::system_error.
  explicit Gaps(std::size_t gap_size);
  Gaps(const Gaps&) = delete;
  Gaps& operator=(const Gaps&) = delete;
  ~Gaps();

  /// One thread at a time may add a stack, while any others make the calls below.
  void add(std::span<std::byte> stack);

  /// Whether a frame has gone beyond the stack and the page of its canary. Signal-safe.
  bool is_overrun(std::span<std::byte> stack) const;
  /// The oldest overrun stack. Newer ones lie below it, where one long overflow passes through
  /// their gaps too. Signal-safe.
  std::optional<std::span<std::byte>> first_overrun() const;
  /// Whether any of the next `count` stacks is overrun. Repeated calls visit them all.
  bool any_of_next_overrun(int count);

 private:
  /// A list that a signal handler can follow while it grows.
  struct Entry {
    std::span<std::byte> stack;
    const Entry* older;
  };

  int page_map_;
  std::size_t pages_;
  std::deque<Entry> entries_;
  std::atomic<const Entry*> newest_{nullptr};
  std::atomic<const Entry*> next_{nullptr};
};

}  // namespace gmplab::core
