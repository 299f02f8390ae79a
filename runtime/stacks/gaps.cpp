#include "stacks/gaps.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <system_error>

#include "platform/linux/mapping.hpp"

namespace gmplab::core {
namespace {

/// A frame's probes are at most 64 KiB apart, so the lower pages of a wider gap add nothing.
constexpr std::size_t most_pages_checked = 16;

/// It has a word for each page. Unlike mincore, it also knows of pages that have been swapped out.
int open_page_map() { return open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC); }

bool any_touched(int page_map, const std::byte* start, std::size_t pages) {
  constexpr std::uint64_t present_or_swapped = std::uint64_t{3} << 62U;
  std::array<std::uint64_t, most_pages_checked> words{};
  const std::size_t first = reinterpret_cast<std::uintptr_t>(start) / platform::page_size();
  return pread(page_map, words.data(), pages * sizeof words[0], first * sizeof words[0]) > 0 &&
         std::ranges::any_of(words, [](auto word) { return (word & present_or_swapped) != 0; });
}

}  // namespace

bool Gaps::can_be_checked() {
  const platform::Mapping mapping(platform::page_size());
  std::byte* const page = mapping.bytes().data();
  const int page_map = open_page_map();
  if (page_map < 0) return false;
  const bool before = any_touched(page_map, page, 1);
  *static_cast<volatile std::byte*>(page) = std::byte{0};
  const bool after = any_touched(page_map, page, 1);
  close(page_map);
  return after && !before;
}

Gaps::Gaps(std::size_t gap_size)
    : page_map_(open_page_map()),
      pages_(std::min(gap_size / platform::page_size() - 1, most_pages_checked)) {
  if (page_map_ < 0) throw std::system_error(errno, std::generic_category(), "/proc/self/pagemap");
}

Gaps::~Gaps() { close(page_map_); }

void Gaps::add(std::span<std::byte> stack) {
  entries_.push_back({stack, newest_.load()});
  newest_.store(&entries_.back());
}

bool Gaps::is_overrun(std::span<std::byte> stack) const {
  // Reading the canary touches the top page.
  return any_touched(page_map_, stack.data() - (1 + pages_) * platform::page_size(), pages_);
}

std::optional<std::span<std::byte>> Gaps::first_overrun() const {
  std::optional<std::span<std::byte>> oldest;
  for (const Entry* entry = newest_.load(); entry != nullptr; entry = entry->older) {
    if (is_overrun(entry->stack)) oldest = entry->stack;
  }
  return oldest;
}

bool Gaps::any_of_next_overrun(int count) {
  const Entry* entry = next_.load();
  if (entry == nullptr) entry = newest_.load();
  for (; entry != nullptr && count > 0; entry = entry->older, --count) {
    if (is_overrun(entry->stack)) return true;
  }
  next_.store(entry);
  return false;
}

}  // namespace gmplab::core
